#include "sim/sweep/sweep_file.hpp"

#include <cerrno>
#include <cstring>
#include <unordered_set>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"

namespace pmusim {

SweepFile::SweepFile(std::string path, SweepRows& rows, u64 runs)
    : path_(std::move(path)), rows_(rows), runs_(runs), places_(runs + 1) {
    open_and_lock();
    take_over_rows();
    open_and_lock();
}

void SweepFile::require(bool succeeded) const {
    if (!succeeded) {
        throw Error("cannot write '{}': {}", path_, std::strerror(errno));
    }
}

// The file gets a POSIX record lock, which workers do not inherit and which works across machines on a
// network file system.
void SweepFile::open_and_lock() {
    file_.reset(std::fopen(path_.c_str(), "a+be"));
    require(file_ != nullptr);
    struct flock whole_file{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const int descriptor = fileno(file_.get());
    const bool is_held = fcntl(descriptor, F_SETLK, &whole_file) != 0 && (errno == EACCES || errno == EAGAIN);
    struct stat status{};
    require(fstat(descriptor, &status) == 0);
    // A link count of 0 means that another sweep has just renamed its copy over this file.
    if (is_held || status.st_nlink == 0) {
        throw Error("another sweep is writing '{}'; give each shard a file of its own", path_);
    }
    size_ = status.st_size;
}

void SweepFile::take_over_rows() {
    OutputFile copy(path_);
    const auto begin_copy = [&] { copy.append(copy.size() == 0 ? rows_.header() : ""); };
    // Shards that overlap give equal rows, of which one is enough.
    std::unordered_set<std::size_t> hashes;
    RecordReader reader(file_.get(), rows_.has_quoted_line_breaks());
    while (const std::optional<TextRecord> record = reader.next()) {
        const std::optional<SweepRows::Stored> row = read(*record);
        if (row && (hashes.insert(std::hash<std::string>()(row->format_row(0))).second ||
                    (row->match.run && !has(*row->match.run)))) {
            begin_copy();
            keep(*row, copy);
        }
    }
    require(std::ferror(file_.get()) == 0);
    begin_copy();
    copy.commit();
}

bool SweepFile::is_torn(const TextRecord& record) const {
    if (record.is_terminated || rows_.is_whole_row(record.text)) {
        return false;
    }
    if (record.line == 1 && !rows_.header().empty()) {
        return rows_.header().starts_with(record.text);
    }
    for (u64 run = 1; run <= runs_; ++run) {
        if (!has(run) && rows_.is_torn_row(run, record.text)) {
            return true;
        }
    }
    return false;
}

std::optional<SweepRows::Stored> SweepFile::read(const TextRecord& record) {
    if (record.text.ends_with('\0')) {
        throw Error("'{}' is not text in UTF-8, from line {}; if it holds this sweep, save it as UTF-8",
                    path_, record.line);
    }
    try {
        return is_torn(record) ? std::nullopt : rows_.read(record.text);
    } catch (const Error& reason) {
        throw Error(
            "'{}' holds something other than this sweep, from line {}: {}. The file is unchanged; to start "
            "afresh, give -o another name",
            path_, record.line, reason.what());
    }
}

void SweepFile::keep(const SweepRows::Stored& row, OutputFile& copy) {
    const u64 number = row.match.run && !has(*row.match.run) ? *row.match.run : places_.size();
    places_.resize(std::max(places_.size(), number + 1));
    const std::string text = row.format_row(number);
    places_[number] = {copy.size(), text.size(), row.failed};
    copy.append(text);
    versions_.insert(row.match.version);
}

void SweepFile::append(u64 run, const std::string& row) {
    require(std::fwrite(row.data(), 1, row.size(), file_.get()) == row.size());
    require(std::fflush(file_.get()) == 0);
    places_[run] = {size_, row.size(), rows_.has_failed(run, row)};
    size_ += row.size();
}

void SweepFile::sort() {
    // Sorting uses the offsets at which the rows were written, and would corrupt a file that has been changed
    // since.
    struct stat written{};
    struct stat named{};
    require(fstat(fileno(file_.get()), &written) == 0);
    if (stat(path_.c_str(), &named) != 0 || named.st_ino != written.st_ino ||
        static_cast<u64>(written.st_size) != size_) {
        throw Error(
            "'{}' was changed while the sweep wrote it, and is left as it is; the same command goes on",
            path_);
    }
    OutputFile sorted(path_);
    sorted.append(rows_.header());
    std::string row;
    for (const Place& place : places_) {
        row.resize(place.length);
        require(row.empty() || pread(fileno(file_.get()), row.data(), row.size(),
                                     static_cast<off_t>(place.offset)) == std::ssize(row));
        sorted.append(row);
    }
    sorted.commit();
}

}  // namespace pmusim
