#include "sim/sweep/sweep_input.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "host/destination.hpp"
#include "host/file_snapshots.hpp"
#include "process/files/file_table.hpp"

namespace pmusim {
namespace {

constexpr off_t most_piped_mebibytes = 256;

void require(bool succeeded) {
    if (!succeeded) {
        throw Error("cannot give the runs their standard input: {}", std::strerror(errno));
    }
}

}  // namespace

SweepInput::SweepInput(bool is_wanted) {
    struct stat status{};
    if (!is_wanted || fstat(STDIN_FILENO, &status) != 0) {
        return;
    }
    if (S_ISREG(status.st_mode)) {
        const std::string path = descriptor_path(STDIN_FILENO);
        FileSnapshots::of_this_process().take_input(path);
        file_ = {FileSnapshots::of_this_process().input_content(path), lseek(STDIN_FILENO, 0, SEEK_CUR)};
    } else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
        require(pipe_.emplace(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)).is_open());
        require(spool_.emplace(memfd_create("input", MFD_CLOEXEC)).is_open());
    }
}

void SweepInput::become_standard_input() const {
    std::string path = file_ ? file_->path : "/dev/null";
    if (spool_) {
        path = descriptor_path(spool_->number());
        process::treat_standard_input_as_pipe([this] { fill_spool(); });
    }
    // Opening a file again gives it an offset of its own.
    const HostDescriptor input(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    require(dup2(input.number(), STDIN_FILENO) == STDIN_FILENO);
    lseek(STDIN_FILENO, file_ ? file_->offset : 0, SEEK_SET);
}

// The first worker to come here copies the pipe. The others wait for it, and then find the pipe at its end.
void SweepInput::fill_spool() const {
    const int spool = spool_->number();
    struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    require(fcntl(spool, F_SETLKW, &lock) == 0);
    std::array<char, BUFSIZ> buffer{};
    for (ssize_t length = 1; length > 0;) {
        if (lseek(spool, 0, SEEK_END) > most_piped_mebibytes << 20) {
            throw Error("standard input is a pipe with more than {} MiB; give the sweep a file instead",
                        most_piped_mebibytes);
        }
        pollfd input{pipe_->number(), POLLIN, 0};
        length = poll(&input, 1, -1) > 0 ? read(pipe_->number(), buffer.data(), buffer.size()) : -1;
        require(length >= 0 && write(spool, buffer.data(), length) == length);
    }
    lock.l_type = F_UNLCK;
    fcntl(spool, F_SETLK, &lock);
}

}  // namespace pmusim
