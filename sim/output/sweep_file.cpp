#include "sim/output/sweep_file.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "sim/output/output_file.hpp"

namespace pmusim {
namespace {

/// With its line break, if it has one. Empty at the end of the file.
std::string read_line(std::FILE* file) {
    std::string line;
    for (int letter = 0; !line.ends_with('\n') && (letter = getc_unlocked(file)) != EOF;) {
        line += static_cast<char>(letter);
    }
    return line;
}

}  // namespace

SweepFile::SweepFile(std::string path, const SweepRows& rows, u64 runs)
    : path_(std::move(path)), rows_(rows), places_(runs + 1) {
    std::error_code failure;
    if (std::filesystem::exists(path_, failure) && !std::filesystem::is_regular_file(path_, failure)) {
        throw Error("cannot write '{}': a sweep needs an ordinary file", path_);
    }
    file_.reset(std::fopen(path_.c_str(), "a+be"));
    require(file_ != nullptr);
    lock();
    read_rows();
    if (size_ == 0) {
        write(rows_.header());
    }
}

void SweepFile::require(bool succeeded) const {
    if (!succeeded) {
        throw Error("cannot write '{}': {}", path_, std::strerror(errno));
    }
}

// Workers do not inherit this kind of lock, and it holds across machines.
void SweepFile::lock() const {
    struct flock whole_file{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const int descriptor = fileno(file_.get());
    const bool is_held = fcntl(descriptor, F_SETLK, &whole_file) != 0 && (errno == EACCES || errno == EAGAIN);
    struct stat status{};
    require(fstat(descriptor, &status) == 0);
    // A sweep that has just ended has put its sorted copy in this file's place.
    if (is_held || status.st_nlink == 0) {
        throw Error("another sweep is writing '{}'; give each shard a file of its own", path_);
    }
}

void SweepFile::read_rows() {
    const std::string header = rows_.header();
    u64 number = 1;
    for (std::string line; !(line = read_line(file_.get())).empty(); ++number) {
        const bool follows_header = size_ > 0 || header.empty();
        if (line == header || (follows_header && note_row(line))) {
            size_ += line.size();
        } else if (follows_header ? rows_.is_torn(line) : header.starts_with(line)) {
            require(ftruncate(fileno(file_.get()), static_cast<off_t>(size_)) == 0);
        } else {
            throw Error(
                "'{}' holds something other than this sweep, from line {}; the command, the varied values, "
                "the "
                "program and the settings must be the same to resume. Give -o another name, or remove the "
                "file",
                path_, number);
        }
    }
    require(std::ferror(file_.get()) == 0);
}

bool SweepFile::note_row(std::string_view line) {
    const std::optional<SweepRows::Known> known = rows_.recognise(line);
    if (known) {
        places_[known->run] = {size_, static_cast<u32>(line.size()), known->failed};
        has_earlier_rows_ |= known->is_earlier;
    }
    return known.has_value();
}

void SweepFile::write(const std::string& line) {
    require(std::fwrite(line.data(), 1, line.size(), file_.get()) == line.size());
    require(std::fflush(file_.get()) == 0);
    size_ += line.size();
}

void SweepFile::append(const std::string& row) {
    note_row(row);
    write(row);
}

void SweepFile::sort() {
    OutputFile sorted(path_);
    sorted.append(rows_.header());
    std::string row;
    for (const Place& place : places_) {
        row.resize(place.length);
        require(row.empty() || pread(fileno(file_.get()), row.data(), row.size(),
                                     static_cast<off_t>(place.offset)) == place.length);
        sorted.append(row);
    }
    sorted.commit();
}

}  // namespace pmusim
