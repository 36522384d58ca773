#include "process/files/host_changes.hpp"

#include <array>
#include <cstring>
#include <functional>

#include <fcntl.h>

#include "base/error.hpp"
#include "host/host_use.hpp"
#include "process/common/system_call_error.hpp"
#include "process/files/host_path.hpp"
#include "process/files/host_stream.hpp"
#include "process/files/overlay.hpp"

namespace pmusim::process {
namespace {

namespace fs = std::filesystem;

/// Restores the path's trailing "/" or "/.", so that the host can refuse to remove "x/." or to open "file/".
std::string with_ending_of(const std::string& path, const fs::path& place) {
    if (path.ends_with("/.")) {
        return place / ".";
    }
    return path.ends_with('/') ? place / "" : place;
}

}  // namespace

HostChanges::HostChanges() = default;
HostChanges::~HostChanges() = default;

HostChanges& HostChanges::of_this_process() {
    static HostChanges changes;
    return changes;
}

void HostChanges::keep_originals(const fs::path& store) {
    undo_log_ = std::make_unique<UndoLog>(store);
    input_.open(kept_input(store));
    // Input from a regular file need not be saved, because reruns open that file again.
    if (struct stat input{}; fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode)) {
        input_.close();
    }
}

std::optional<std::string> HostChanges::rerun_blocker() const {
    return undo_log_ ? undo_log_->rerun_blocker() : std::nullopt;
}

void HostChanges::begin_rerun(const fs::path& store) {
    try {
        overlay_ = std::make_unique<Overlay>(store);
    } catch (const SystemCallError& failure) {
        throw Error("cannot restore the files that the first run changed, in {}: {}", store.native(),
                    std::strerror(failure.number));
    }
}

void HostChanges::input_was_read(std::span<const u8> bytes) {
    if (!input_.is_open() || undo_log_->rerun_blocker()) {
        return;
    }
    HostUse::of_this_process().count_written(bytes.size());
    const auto* letters = reinterpret_cast<const char*>(bytes.data());
    if (!input_.write(letters, static_cast<std::streamsize>(bytes.size())).flush()) {
        undo_log_->give_up("there was no room to keep its input");
    }
}

void HostChanges::note_guests_pipe(const std::string& pipe) {
    if (undo_log_) {
        undo_log_->note_guests_pipe(normalized(pipe));
    }
}

std::optional<fs::path> HostChanges::real_name(const std::string& path) {
    std::error_code nameless;
    const fs::path name = is_by_descriptor(path) ? fs::canonical(path, nameless) : normalized(path);
    return nameless ? std::nullopt : std::optional(name);
}

std::string HostChanges::path_for_lookup(const std::string& path) {
    return overlay_ ? with_ending_of(path, overlay_->path_for_lookup(normalized(path))) : path;
}

std::string HostChanges::path_for_exec(const std::string& path) {
    return overlay_ ? with_ending_of(path, overlay_->path_with_content(normalized(path))) : path;
}

std::string HostChanges::path_for_change(const std::string& path, Change change) {
    // A file with no name is either new or was logged when it lost its name.
    const std::optional<fs::path> name = undo_log_ || overlay_ ? real_name(path) : std::nullopt;
    if (!name || (overlay_ && overlay_->is_private(*name))) {
        return path;
    }
    if (overlay_) {
        constexpr std::array copy_up = {&Overlay::copy_up, &Overlay::copy_up_entry, &Overlay::copy_up_tree};
        return with_ending_of(path, std::invoke(copy_up[static_cast<unsigned>(change)], *overlay_, *name));
    }
    constexpr std::array keep = {&UndoLog::keep_file, &UndoLog::keep_entry, &UndoLog::keep_tree};
    std::invoke(keep[static_cast<unsigned>(change)], *undo_log_, *name);
    return path;
}

void HostChanges::keep_before_open(const std::string& path, int flags) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
        if ((flags & O_CREAT) != 0) {
            path_for_change(path, Change::entry);
        }
    } else if (S_ISREG(status.st_mode) && ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0)) {
        path_for_change(path, Change::attributes);
        if ((flags & (O_TRUNC | O_EXCL)) == O_TRUNC) {
            undo_log_->keep_content(id_of(status), {});
        }
    }
}

std::string HostChanges::path_for_open(const std::string& path, int flags) {
    if (undo_log_) {
        keep_before_open(path, flags);
    }
    if (!overlay_ || is_by_descriptor(path)) {
        return path;
    }
    std::string place = path_for_lookup(path);
    struct stat status{};
    if (lstat(place.c_str(), &status) != 0) {
        return (flags & O_CREAT) != 0 ? path_for_change(path, Change::entry) : place;
    }
    status = with_original_status(status);
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode) ||
        overlay_->is_guests_pipe(normalized(path))) {
        return path_for_change(path, Change::attributes);
    }
    // A rerun gets /dev/null, because a read from a pipe or a terminal consumes the data, and a write to one
    // or to a disk cannot be undone.
    return is_stream(status) || S_ISBLK(status.st_mode) ? "/dev/null" : path;
}

std::shared_ptr<HostFile> HostChanges::open_file(HostDescriptor descriptor, const std::string& path,
                                                 const std::string& name, int flags) {
    if (overlay_) {
        return overlay_->open_file(std::move(descriptor), normalized(path), name, flags);
    }
    return undo_log_ && (flags & O_ACCMODE) != O_RDONLY
               ? undo_log_->open_file(std::move(descriptor), name)
               : std::make_shared<HostFile>(std::move(descriptor), name);
}

bool HostChanges::is_claimed(const fs::path& path) const {
    return !claims_.empty() && covers(claims_, path);
}

bool HostChanges::has_claim_within(const fs::path& folder) const {
    const auto first = claims_.lower_bound(folder);
    return first != claims_.end() && is_within(*first, folder);
}

struct stat HostChanges::with_original_status(const struct stat& status) const {
    return overlay_ ? overlay_->with_original_status(status) : status;
}

}  // namespace pmusim::process
