#include "process/files/undo_log.hpp"

#include <algorithm>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include "base/translation.hpp"
#include "host/host_use.hpp"

namespace pmusim::process {
namespace {

namespace fs = std::filesystem;

constexpr const char* log_name = "undo-log";
constexpr const char* content_folder = "originals";

/// Each record of the log is a RecordHead followed by a null-terminated string. Only the same build of pmusim
/// reads it, so the layout need not be portable.
struct RecordHead {
    enum class Kind : u8 { file, entry, absent_entry, saved_extent, guests_pipe };

    Kind kind = Kind::file;
    FileId id;
    struct stat status{};
    int rights = 0;
    Extent extent;
};

std::string record_of(const RecordHead& head, const std::string& text = "") {
    return std::string(reinterpret_cast<const char*>(&head), sizeof head) + text + '\0';
}

/// Returns how many descriptors the log may hold open. The rest of the host's limit is left to the guests.
u64 max_held_files() {
    constexpr u64 share = 4;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / share;
}

/// A LoggedFile is writable and had content before the first run. It saves each part before overwriting it.
class LoggedFile final : public HostFile {
public:
    LoggedFile(HostDescriptor descriptor, std::string path, UndoLog& log, FileId id)
        : HostFile(std::move(descriptor), std::move(path)), log_(log), id_(id) {}

    u64 write(std::span<const u8> bytes) override {
        keep_before_write(lseek(descriptor(), 0, SEEK_CUR), bytes.size());
        return HostFile::write(bytes);
    }

    ssize_t store(u64 offset, std::span<const u8> bytes) const override {
        keep_before_write(offset, bytes.size());
        return HostFile::store(offset, bytes);
    }

    void truncate(u64 length) override {
        log_.keep_content(id_, {length});
        HostFile::truncate(length);
    }

    void allocate(int mode, Extent extent) override {
        log_.keep_content(id_, extent_changed_by_fallocate(mode, extent));
        HostFile::allocate(mode, extent);
    }

private:
    void keep_before_write(u64 offset, u64 length) const {
        if ((flags() & O_APPEND) == 0) {
            log_.keep_content(id_, {offset, offset + length});
        }
    }

    UndoLog& log_;
    FileId id_;
};

}  // namespace

std::optional<Original> Original::at(const fs::path& path) {
    Original original{.source = path};
    if (lstat(path.c_str(), &original.status) != 0) {
        return std::nullopt;
    }
    for (const int right : {R_OK, W_OK, X_OK}) {
        original.rights |= access(path.c_str(), right) == 0 ? right : 0;
    }
    if (std::error_code ignored; S_ISLNK(original.status.st_mode)) {
        original.source = fs::read_symlink(path, ignored);
    }
    return original;
}

UndoRecords UndoRecords::read(const fs::path& store) {
    UndoRecords records;
    std::ifstream log(store / log_name);
    RecordHead head;
    std::string text;
    while (log.read(reinterpret_cast<char*>(&head), sizeof head) && std::getline(log, text, '\0')) {
        switch (head.kind) {
        case RecordHead::Kind::file:
            records.files[head.id] = {head.status, head.rights, text};
            break;
        case RecordHead::Kind::entry:
            records.entries[text] = head.id;
            break;
        case RecordHead::Kind::absent_entry:
            records.entries[text] = std::nullopt;
            break;
        case RecordHead::Kind::saved_extent:
            records.files[head.id].saved.add(head.extent);
            break;
        case RecordHead::Kind::guests_pipe:
            records.guests_pipes.insert(text);
            break;
        }
    }
    return records;
}

fs::path UndoRecords::saved_content(const fs::path& store, FileId id) {
    return store / content_folder / fmt::format("{}-{}", id.first, id.second);
}

std::vector<Extent> data_extents(int descriptor, Extent extent) {
    std::vector<Extent> found;
    while (extent.start < extent.end) {
        const off_t start = lseek(descriptor, static_cast<off_t>(extent.start), SEEK_DATA);
        if (start < 0 || static_cast<u64>(start) >= extent.end) {
            break;
        }
        extent.start = std::min<u64>(lseek(descriptor, start, SEEK_HOLE), extent.end);
        found.push_back({static_cast<u64>(start), extent.start});
    }
    return found;
}

bool copy_extent(int from, int to, Extent extent) {
    std::vector<u8> buffer(std::min(extent.size(), bit(20)));
    while (extent.start < extent.end) {
        const auto offset = static_cast<off_t>(extent.start);
        const ssize_t length =
            pread(from, buffer.data(), std::min<u64>(buffer.size(), extent.size()), offset);
        if (length <= 0 || pwrite(to, buffer.data(), length, offset) != length) {
            return false;
        }
        extent.start += length;
    }
    return true;
}

UndoLog::UndoLog(fs::path store) : store_(std::move(store)), log_(store_ / log_name) {
    fs::create_directory(store_ / content_folder);
}

void UndoLog::keep_file(const fs::path& path) {
    // Anything under a name that has changed is either new or already logged.
    if (!rerun_blocker_ && !covers(records_.entries, path)) {
        record_file(path);
    }
}

void UndoLog::keep_entry(const fs::path& path) {
    if (rerun_blocker_ || covers(records_.entries, path)) {
        return;
    }
    // A folder that is not empty can be neither removed nor replaced.
    std::error_code ignored;
    if (!fs::is_directory(fs::symlink_status(path, ignored)) || fs::is_empty(path, ignored)) {
        record_entry(path);
    }
}

void UndoLog::keep_tree(const fs::path& path) {
    if (rerun_blocker_ || covers(records_.entries, path) || !path.has_relative_path()) {
        return;
    }
    std::error_code error;
    if (fs::is_directory(fs::symlink_status(path, error))) {
        for (fs::directory_iterator next(path, error); !error && next != fs::directory_iterator();
             next.increment(error)) {
            keep_tree(next->path());
        }
        if (error) {
            give_up(fmt::format("it moved {}, which cannot be listed: {}", path.native(), error.message()));
        }
    }
    record_entry(path);
}

void UndoLog::record_entry(const fs::path& path) {
    record_file(path.parent_path());
    const std::optional<FileId> id = record_file(path);
    records_.entries[path] = id;
    append(record_of({id ? RecordHead::Kind::entry : RecordHead::Kind::absent_entry, id.value_or(FileId())},
                     path));
}

std::optional<FileId> UndoLog::record_file(const fs::path& path) {
    std::optional<Original> original = Original::at(path);
    if (!original) {
        return std::nullopt;
    }
    const FileId id = id_of(original->status);
    if (records_.files.contains(id)) {
        return id;
    }
    const bool has_content = S_ISREG(original->status.st_mode) && original->status.st_size != 0;
    HostDescriptor held(
        has_content && held_files_.size() < max_held_files() ? open(path.c_str(), O_PATH | O_CLOEXEC) : -1);
    const bool is_held = held.is_open();
    if (std::error_code ignored; is_held) {
        original->source = fs::canonical("/proc/self/fd", ignored) / std::to_string(held.number());
        held_files_.push_back(std::move(held));
    }
    records_.files[id] = *original;
    append(record_of({RecordHead::Kind::file, id, original->status, original->rights}, original->source));
    if (has_content && !is_held) {
        keep_content(id, {});
    }
    return id;
}

void UndoLog::keep_content(FileId id, Extent extent) {
    const auto found = records_.files.find(id);
    if (rerun_blocker_ || found == records_.files.end() || !S_ISREG(found->second.status.st_mode)) {
        return;
    }
    Original& original = found->second;
    const auto size = static_cast<u64>(original.status.st_size);
    if (extent.start >= std::min(extent.end, size)) {
        return;
    }
    // Whole pages are saved, since less than a page would take as much disk space.
    const Extent pages{page_of(extent.start),
                       std::min(align_up(std::min(extent.end, size), page_size), size)};
    for (const Extent& gap : original.saved.gaps_in(pages)) {
        save(id, original.source, gap);
        original.saved.add(gap);
        append(record_of({.kind = RecordHead::Kind::saved_extent, .id = id, .extent = gap}));
    }
}

void UndoLog::save(FileId id, const std::string& source, Extent extent) {
    const HostDescriptor from(open(source.c_str(), O_RDONLY | O_CLOEXEC));
    const HostDescriptor to(open(UndoRecords::saved_content(store_, id).c_str(),
                                 O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    bool succeeded = from.is_open() && to.is_open();
    for (const Extent& data : succeeded ? data_extents(from.number(), extent) : std::vector<Extent>()) {
        succeeded = succeeded && reserve(data.size()) && copy_extent(from.number(), to.number(), data);
    }
    if (!succeeded) {
        give_up(fmt::format("what it overwrote could not be kept: {}", std::strerror(errno)));
    }
}

void UndoLog::note_guests_pipe(const fs::path& path) {
    if (records_.guests_pipes.insert(path).second) {
        append(record_of({RecordHead::Kind::guests_pipe}, path));
    }
}

std::shared_ptr<HostFile> UndoLog::open_file(HostDescriptor descriptor, const std::string& name) {
    struct stat status{};
    fstat(descriptor.number(), &status);
    const auto found = records_.files.find(id_of(status));
    if (found == records_.files.end() || !S_ISREG(status.st_mode) || found->second.status.st_size == 0) {
        return std::make_shared<HostFile>(std::move(descriptor), name);
    }
    return std::make_shared<LoggedFile>(std::move(descriptor), name, *this, found->first);
}

void UndoLog::append(const std::string& record) {
    if (reserve(record.size()) && !(log_ << record).flush()) {
        give_up("there was no room to note the files that it changed");
    }
}

bool UndoLog::reserve(u64 bytes) {
    // These bytes are not counted as written, so that keeping them never ends a run that would have gone on.
    kept_bytes_ += bytes;
    if (kept_bytes_ > HostUse::of_this_process().room_to_write()) {
        give_up("keeping what it overwrote would pass limits.written_mib; raise that with --set");
    }
    return !rerun_blocker_;
}

void UndoLog::give_up(const std::string& reason) {
    if (!rerun_blocker_) {
        rerun_blocker_ = reason;
        held_files_.clear();
        std::error_code ignored;
        fs::remove_all(store_ / content_folder, ignored);
    }
}

}  // namespace pmusim::process
