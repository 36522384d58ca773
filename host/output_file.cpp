#include "host/output_file.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "host/host_descriptor.hpp"
#include "host/host_use.hpp"

namespace pmusim {

namespace fs = std::filesystem;

namespace {

constexpr mode_t private_mode = S_IRUSR | S_IWUSR;

/// Returns a unique name in the target's folder. The target's name is truncated in it, since that may already
/// be as long as a name can be.
fs::path temporary_path_beside(const fs::path& target) {
    static unsigned serial = 0;
    constexpr std::size_t longest_name = 200;
    const std::string name = target.filename().string().substr(0, longest_name);
    return target.parent_path() / fmt::format(".{}.{}.{}.part", name, getpid(), ++serial);
}

}  // namespace

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        // Whoever handed over the descriptor may have made it non-blocking.
        pollfd room{descriptor, POLLOUT, 0};
        if (written >= 0) {
            bytes.remove_prefix(written);
        } else if (errno != EAGAIN || poll(&room, 1, -1) < 0) {
            return false;
        }
    }
    return true;
}

void check_destination(const std::string& path, const Destination& destination) {
    std::error_code failure;
    if (path.empty() || fs::is_directory(destination.path, failure)) {
        throw Error("cannot write '{}': give the name of a file, not of a folder", path);
    }
    if (destination.descriptor) {
        const int flags = fcntl(*destination.descriptor, F_GETFL);
        if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
            throw Error("cannot write '{}': that descriptor is not open for writing", path);
        }
    }
}

OutputFile::OutputFile(std::string path, Options options)
    : path_(std::move(path)), options_(options), destination_(Destination::of(path_)) {
    check_destination(path_, destination_);
    if (destination_.is_replaceable) {
        open_temporary();
    } else {
        open_spool();
    }
}

void OutputFile::open_temporary() {
    const fs::path& target = destination_.path;
    struct stat earlier{};
    const bool replaces = stat(target.c_str(), &earlier) == 0;
    require(replaces ? access(target.c_str(), W_OK) == 0 : errno == ENOENT);
    if (options_.keeps_backup && replaces && earlier.st_size > 0) {
        struct stat backup{};
        const bool has_backup = lstat((target.string() += backup_suffix).c_str(), &backup) == 0;
        if (has_backup ? S_ISDIR(backup.st_mode) : errno != ENOENT) {
            throw Error("cannot keep the earlier '{0}' as '{0}{1}': {2}", path_, backup_suffix,
                        std::strerror(has_backup ? EISDIR : errno));
        }
    }
    temporary_path_ = temporary_path_beside(target);
    const int descriptor =
        open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
             options_.is_private || replaces ? private_mode : DEFFILEMODE);
    require(descriptor >= 0);
    if (replaces && !options_.is_private) {
        fchmod(descriptor, earlier.st_mode & ALLPERMS);
    }
    file_ = fdopen(descriptor, "wb");
    require(file_ != nullptr);
}

void OutputFile::open_spool() {
    if (!destination_.descriptor) {
        require(access(destination_.path.c_str(), W_OK) == 0);
    }
    file_ = std::tmpfile();
    require(file_ != nullptr);
    fcntl(fileno(file_), F_SETFD, FD_CLOEXEC);
}

OutputFile::~OutputFile() {
    if (file_ != nullptr) {
        std::fclose(file_);
    }
    std::error_code already_committed;
    fs::remove(temporary_path_, already_committed);
}

void OutputFile::require(bool succeeded) const {
    if (!succeeded) {
        throw Error("cannot write '{}': {}", path_, std::strerror(errno));
    }
}

// After a failure the temporary file is removed at once, since the other outputs may need its disk space.
void OutputFile::note_outcome(bool succeeded) {
    if (!succeeded) {
        write_error_ = errno;
        std::fclose(std::exchange(file_, nullptr));
        std::error_code there_is_none;
        fs::remove(temporary_path_, there_is_none);
    }
}

void OutputFile::append(std::string_view bytes) {
    size_ += bytes.size();
    if (file_ != nullptr) {
        HostUse::of_this_process().count_written(bytes.size());
        note_outcome(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
    }
}

void OutputFile::overwrite(u64 offset, std::string_view bytes) {
    if (file_ != nullptr) {
        note_outcome(fseeko(file_, static_cast<off_t>(offset), SEEK_SET) == 0 &&
                     std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size() &&
                     fseeko(file_, 0, SEEK_END) == 0);
    }
}

void OutputFile::commit() {
    if (file_ != nullptr) {
        note_outcome(std::fflush(file_) == 0);
    }
    errno = write_error_;
    require(file_ != nullptr);
    if (destination_.is_replaceable) {
        rename_into_place();
    } else if (destination_.descriptor) {
        copy_spool_to(*destination_.descriptor);
    } else {
        const HostDescriptor device(open(destination_.path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
        require(device.is_open());
        copy_spool_to(device.number());
    }
}

void OutputFile::rename_into_place() {
    const fs::path& target = destination_.path;
    // A network file system may report a failed write only at the close.
    require(std::fclose(std::exchange(file_, nullptr)) == 0);
    if (struct stat earlier{}; options_.keeps_backup && stat(target.c_str(), &earlier) == 0 &&
                               S_ISREG(earlier.st_mode) && earlier.st_size > 0) {
        // Another run in this folder may have just renamed it.
        require(std::rename(target.c_str(), (target.string() += backup_suffix).c_str()) == 0 ||
                errno == ENOENT);
    }
    require(std::rename(temporary_path_.c_str(), target.c_str()) == 0);
}

void OutputFile::copy_spool_to(int descriptor) {
    std::array<char, BUFSIZ> buffer{};
    require(fseeko(file_, 0, SEEK_SET) == 0);
    while (const std::size_t length = std::fread(buffer.data(), 1, buffer.size(), file_)) {
        require(write_all(descriptor, {buffer.data(), length}));
    }
    require(std::ferror(file_) == 0);
}

}  // namespace pmusim
