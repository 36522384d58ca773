#include "kernel/process/files/pipe.hpp"

#include <algorithm>
#include <climits>
#include <deque>

#include <fcntl.h>
#include <poll.h>

#include "base/translation.hpp"
#include "kernel/process/system_call_error.hpp"

namespace pmusim::process {
namespace {

constexpr u64 capacity = 16 * page_size;

using Content = std::deque<u8>;

class PipeEnd final : public OpenFile {
public:
    PipeEnd(std::shared_ptr<Content> content, int flags) : content_(std::move(content)), flags_(flags) {}

    u64 read(std::span<u8> bytes) override {
        require(reads(), EBADF);
        require(!content_->empty() || other_end_is_closed() || bytes.empty(), EAGAIN);
        const u64 length = std::min(bytes.size(), content_->size());
        std::copy_n(content_->begin(), length, bytes.begin());
        content_->erase(content_->begin(), content_->begin() + length);
        return length;
    }

    u64 write(std::span<const u8> bytes) override {
        require(!reads(), EBADF);
        require(!other_end_is_closed(), EPIPE);
        const bool atomic = bytes.size() <= PIPE_BUF;
        require(room() >= (atomic ? bytes.size() : 1), EAGAIN);
        const u64 length = std::min<u64>(bytes.size(), room());
        content_->insert(content_->end(), bytes.begin(), bytes.begin() + length);
        return length;
    }

    int readiness() const override {
        if (reads()) {
            return (content_->empty() ? 0 : POLLIN) | (other_end_is_closed() ? POLLHUP : 0);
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

    int flags() const override { return flags_; }
    void set_flags(int flags) override { flags_ = (flags_ & O_ACCMODE) | (flags & O_NONBLOCK); }

private:
    bool reads() const { return (flags_ & O_ACCMODE) == O_RDONLY; }
    bool other_end_is_closed() const { return content_.use_count() == 1; }
    u64 room() const { return capacity - content_->size(); }

    std::shared_ptr<Content> content_;
    int flags_;
};

}  // namespace

std::array<std::shared_ptr<OpenFile>, 2> make_pipe(int status_flags) {
    const auto content = std::make_shared<Content>();
    return {std::make_shared<PipeEnd>(content, O_RDONLY | status_flags),
            std::make_shared<PipeEnd>(content, O_WRONLY | status_flags)};
}

}  // namespace pmusim::process
