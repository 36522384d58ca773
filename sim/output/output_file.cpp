#include "sim/output/output_file.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <unistd.h>

#include "base/error.hpp"
#include "base/host_use.hpp"

namespace pmusim {

namespace fs = std::filesystem;

namespace {

/// The target's name is cut, since it may already be as long as a name can be.
fs::path draft_beside(const fs::path& target) {
    static unsigned drafts = 0;
    constexpr std::size_t longest_name = 200;
    const std::string name = target.filename().string().substr(0, longest_name);
    return target.parent_path() / fmt::format(".{}.{}.{}.part", name, getpid(), ++drafts);
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    std::error_code failure;
    const fs::file_status status = fs::status(path_, failure);
    if (path_.empty() || fs::is_directory(status)) {
        throw Error("cannot write '{}': give the name of a file, not of a folder", path_);
    }
    require(!fs::exists(status) || access(path_.c_str(), W_OK) == 0);
    if (fs::exists(status) && !fs::is_regular_file(status)) {
        file_ = std::tmpfile();
    } else {
        target_ = fs::exists(status) ? fs::canonical(path_) : fs::absolute(path_);
        draft_ = draft_beside(target_);
        file_ = std::fopen(draft_.c_str(), "wbe");
    }
    require(file_ != nullptr);
    if (fs::is_regular_file(status)) {
        fs::permissions(draft_, status.permissions(), failure);
    }
}

OutputFile::~OutputFile() {
    std::fclose(file_);
    std::error_code already_committed;
    fs::remove(draft_, already_committed);
}

void OutputFile::require(bool succeeded) const {
    if (!succeeded) {
        throw Error("cannot write '{}': {}", path_, std::strerror(errno));
    }
}

void OutputFile::append(std::string_view bytes) {
    HostUse::of_this_process().count_written(bytes.size());
    require(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
    size_ += bytes.size();
}

void OutputFile::overwrite(u64 offset, std::string_view bytes) {
    require(fseeko(file_, static_cast<off_t>(offset), SEEK_SET) == 0);
    require(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
    require(fseeko(file_, 0, SEEK_END) == 0);
}

void OutputFile::commit() {
    require(std::fflush(file_) == 0);
    if (draft_.empty()) {
        copy_to_device();
    } else {
        require(std::rename(draft_.c_str(), target_.c_str()) == 0);
    }
}

void OutputFile::copy_to_device() {
    std::ofstream device(path_, std::ios::binary | std::ios::app);
    std::array<char, BUFSIZ> buffer{};
    require(fseeko(file_, 0, SEEK_SET) == 0);
    while (std::feof(file_) == 0 && std::ferror(file_) == 0) {
        const std::size_t length = std::fread(buffer.data(), 1, buffer.size(), file_);
        device.write(buffer.data(), static_cast<std::streamsize>(length));
    }
    require(std::ferror(file_) == 0 && device.flush().good());
}

}  // namespace pmusim
