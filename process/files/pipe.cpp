#include "process/files/pipe.hpp"

#include <algorithm>
#include <bit>
#include <csignal>
#include <deque>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include "base/translation.hpp"
#include "process/common/system_call_error.hpp"

namespace pmusim::process {

struct PipeEnd::Pipe {
    /// Models Linux's `struct pipe_buffer`.
    struct Page {
        std::vector<u8> bytes;
        u64 consumed = 0;
        bool is_packet = false;
    };

    u64 inode = 0;
    u64 page_limit = 16;
    std::deque<Page> pages;
    u64 unread = 0;
    /// The index is the end's access mode. An end is null once it is closed.
    std::array<OpenFile*, 2> ends{};
};

PipeEnd::PipeEnd(std::shared_ptr<Pipe> pipe, int flags) : pipe_(std::move(pipe)), flags_(flags) {
    pipe_->ends[flags_ & O_ACCMODE] = this;
}

PipeEnd::~PipeEnd() {
    pipe_->ends[flags_ & O_ACCMODE] = nullptr;
    if (OpenFile* other = other_end()) {
        other->wake_waiters();
        other->signal_owner(reads() ? POLL_OUT : POLL_IN);
    }
}

bool PipeEnd::reads() const {
    return (flags_ & O_ACCMODE) == O_RDONLY;
}

OpenFile* PipeEnd::other_end() const {
    return pipe_->ends[reads() ? O_WRONLY : O_RDONLY];
}

u64 PipeEnd::peek(std::span<u8> bytes) {
    require(reads(), EBADF);
    require(!pipe_->pages.empty() || other_end() == nullptr || bytes.empty(), EAGAIN);
    u64 done = 0;
    for (const Pipe::Page& page : pipe_->pages) {
        const u64 length = std::min(bytes.size() - done, page.bytes.size() - page.consumed);
        std::ranges::copy(std::span(page.bytes).subspan(page.consumed, length), bytes.begin() + done);
        done += length;
        if (done == bytes.size() || page.is_packet) {
            break;
        }
    }
    return done;
}

u64 PipeEnd::read(std::span<u8> bytes) {
    const u64 done = peek(bytes);
    const bool was_full = room() == 0;
    for (u64 left = done; left != 0;) {
        Pipe::Page& page = pipe_->pages.front();
        const u64 rest = page.bytes.size() - page.consumed;
        // A read that ends inside a packet discards the rest of it.
        const u64 length = page.is_packet ? rest : std::min(left, rest);
        page.consumed += length;
        pipe_->unread -= length;
        left -= std::min(left, length);
        if (length == rest) {
            pipe_->pages.pop_front();
        }
    }
    if (OpenFile* writer = other_end(); writer != nullptr && done != 0) {
        if (was_full) {
            writer->wake_waiters(POLLOUT);
        }
        writer->signal_owner(POLL_OUT);
    }
    return done;
}

u64 PipeEnd::write(std::span<const u8> bytes) {
    require(!reads(), EBADF);
    if (bytes.empty()) {
        return 0;
    }
    require(other_end() != nullptr, EPIPE);
    std::deque<Pipe::Page>& pages = pipe_->pages;
    u64 done = 0;
    if (const u64 odd = offset_in_page(bytes.size());
        !pages.empty() && !pages.back().is_packet && pages.back().bytes.size() + odd <= page_size) {
        pages.back().bytes.insert(pages.back().bytes.end(), bytes.begin(), bytes.begin() + odd);
        done = odd;
    }
    while (done < bytes.size() && room() != 0) {
        const std::span part = bytes.subspan(done, std::min<u64>(bytes.size() - done, page_size));
        pages.push_back({.bytes = {part.begin(), part.end()}, .is_packet = (flags_ & O_DIRECT) != 0});
        done += part.size();
    }
    require(done != 0, EAGAIN);
    pipe_->unread += done;
    other_end()->announce(POLL_IN);
    return done;
}

int PipeEnd::readiness() const {
    if (reads()) {
        return (pipe_->pages.empty() ? 0 : poll_readable) | (other_end() == nullptr ? POLLHUP : 0);
    }
    return (room() != 0 ? poll_writable : 0) | (other_end() == nullptr ? POLLERR : 0);
}

struct stat PipeEnd::status() const {
    return status_of_own_file(S_IFIFO | S_IRUSR | S_IWUSR, pipe_->inode);
}

std::string PipeEnd::name() const {
    return fmt::format("pipe:[{}]", pipe_->inode);
}

std::optional<u64> PipeEnd::bytes_to_read() const {
    return pipe_->unread;
}

void PipeEnd::set_flags(int flags) {
    flags_ = (flags_ & O_ACCMODE) | (flags & (O_NONBLOCK | O_ASYNC | O_DIRECT | O_APPEND));
}

u64 PipeEnd::capacity() const {
    return pipe_->page_limit * page_size;
}

void PipeEnd::set_capacity(u64 bytes) {
    // This is the default of fs.pipe-max-size. A guest has no capability with which to exceed it.
    constexpr u64 largest = bit(20);
    require(bytes <= bit(31), EINVAL);
    require(bytes <= largest, EPERM);
    const u64 page_limit = std::bit_ceil(std::max<u64>(bytes, page_size)) / page_size;
    require(page_limit >= pipe_->pages.size(), EBUSY);
    pipe_->page_limit = page_limit;
    if (OpenFile* writer = pipe_->ends[O_WRONLY]) {
        writer->wake_waiters(POLLOUT);
    }
}

u64 PipeEnd::room() const {
    return (pipe_->page_limit - pipe_->pages.size()) * page_size;
}

std::array<std::shared_ptr<OpenFile>, 2> make_pipe(int status_flags, u64 inode) {
    const auto pipe = std::make_shared<PipeEnd::Pipe>();
    pipe->inode = inode;
    return {std::make_shared<PipeEnd>(pipe, O_RDONLY | (status_flags & ~O_DIRECT)),
            std::make_shared<PipeEnd>(pipe, O_WRONLY | status_flags)};
}

}  // namespace pmusim::process
