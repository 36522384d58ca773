#include "process/files/pipe.hpp"

#include <algorithm>
#include <climits>
#include <deque>

#include <fcntl.h>
#include <poll.h>

#include "base/translation.hpp"
#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

constexpr u64 capacity = 16 * page_size;

struct Pipe {
    std::deque<u8> content;
    /// The index is the end's access mode. An end is null once it is closed.
    std::array<OpenFile*, 2> ends{};
};

class PipeEnd final : public OpenFile {
public:
    PipeEnd(std::shared_ptr<Pipe> pipe, int flags) : pipe_(std::move(pipe)), flags_(flags) {
        pipe_->ends[flags_ & O_ACCMODE] = this;
    }

    ~PipeEnd() override {
        pipe_->ends[flags_ & O_ACCMODE] = nullptr;
        wake_other_end();
    }

    u64 read(std::span<u8> bytes) override {
        require(reads(), EBADF);
        require(!pipe_->content.empty() || other_end_is_closed() || bytes.empty(), EAGAIN);
        const u64 length = std::min(bytes.size(), pipe_->content.size());
        std::copy_n(pipe_->content.begin(), length, bytes.begin());
        pipe_->content.erase(pipe_->content.begin(), pipe_->content.begin() + length);
        wake_other_end();
        return length;
    }

    u64 write(std::span<const u8> bytes) override {
        require(!reads(), EBADF);
        require(!other_end_is_closed(), EPIPE);
        const bool atomic = bytes.size() <= PIPE_BUF;
        require(room() >= (atomic ? bytes.size() : 1), EAGAIN);
        const u64 length = std::min<u64>(bytes.size(), room());
        pipe_->content.insert(pipe_->content.end(), bytes.begin(), bytes.begin() + length);
        wake_other_end();
        return length;
    }

    int readiness() const override {
        if (reads()) {
            return (pipe_->content.empty() ? 0 : POLLIN) | (other_end_is_closed() ? POLLHUP : 0);
        }
        return (room() >= PIPE_BUF ? POLLOUT : 0) | (other_end_is_closed() ? POLLERR : 0);
    }

    struct stat status() const override {
        struct stat status{};
        status.st_mode = S_IFIFO | S_IRUSR | S_IWUSR;
        status.st_nlink = 1;
        status.st_uid = geteuid();
        status.st_gid = getegid();
        return status;
    }

    std::optional<u64> bytes_to_read() const override { return pipe_->content.size(); }
    int flags() const override { return flags_; }
    void set_flags(int flags) override { flags_ = (flags_ & O_ACCMODE) | (flags & O_NONBLOCK); }

private:
    bool reads() const { return (flags_ & O_ACCMODE) == O_RDONLY; }
    OpenFile* other_end() const { return pipe_->ends[reads() ? O_WRONLY : O_RDONLY]; }
    bool other_end_is_closed() const { return other_end() == nullptr; }
    void wake_other_end() const {
        if (!other_end_is_closed()) {
            other_end()->wake_waiters();
        }
    }
    u64 room() const { return capacity - pipe_->content.size(); }

    std::shared_ptr<Pipe> pipe_;
    int flags_;
};

}  // namespace

std::array<std::shared_ptr<OpenFile>, 2> make_pipe(int status_flags) {
    const auto pipe = std::make_shared<Pipe>();
    return {std::make_shared<PipeEnd>(pipe, O_RDONLY | status_flags),
            std::make_shared<PipeEnd>(pipe, O_WRONLY | status_flags)};
}

}  // namespace pmusim::process
