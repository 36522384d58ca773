#include "process/files/host_stream.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include <fcntl.h>
#include <termios.h>

#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

constexpr int both_directions = POLLIN | POLLOUT;
/// These are the minor numbers of /dev/null, /dev/zero, /dev/full and the random devices, which never block.
constexpr u64 instant_devices = bit(3) | bit(5) | bit(7) | bit(8) | bit(9);

/// Returns whether this is a terminal in non-canonical mode with VMIN 0. A read from one returns by itself,
/// although poll says that it is not ready.
bool reads_time_out(int descriptor) {
    termios mode{};
    return tcgetattr(descriptor, &mode) == 0 && (mode.c_lflag & ICANON) == 0 && mode.c_cc[VMIN] == 0;
}

}  // namespace

bool is_stream(const struct stat& status) {
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
           (S_ISCHR(status.st_mode) && !is_memory_device(status, instant_devices));
}

HostStream::HostStream(HostDescriptor descriptor, HostWaits& waits)
    : HostFile(std::move(descriptor), ""), waits_(waits), is_slow_(isatty(this->descriptor()) != 0) {}

HostStream::HostStream(HostDescriptor descriptor, std::string path, int flags, HostWaits& waits)
    : HostFile(std::move(descriptor), std::move(path)),
      waits_(waits),
      nonblocking_flag_(flags & O_NONBLOCK),
      is_slow_(isatty(this->descriptor()) != 0) {}

int HostStream::poll_now(int events) const {
    pollfd request{descriptor(), static_cast<short>(events), 0};
    return poll(&request, 1, 0) > 0 ? request.revents : 0;
}

bool HostStream::await(int events, bool call_blocks) const {
    using enum HostWaits::WaitLimit;
    const bool expects_fast_peer = !is_slow_ && !has_guest_peer();
    const HostWaits::WaitLimit when_blocking = expects_fast_peer ? brief_or_while_alone : while_alone;
    const HostWaits::WaitLimit when_polling = expects_fast_peer ? brief : none;
    const bool is_ready = waits_.wait_with_time_stopped(call_blocks ? when_blocking : when_polling,
                                                        [&] { return poll_now(events) != 0; },
                                                        {descriptor(), static_cast<short>(events), 0});
    is_slow_ |= expects_fast_peer && !is_ready;
    return is_ready;
}

ssize_t HostStream::transfer(int event, const std::function<ssize_t()>& operation) {
    const int host_flags = HostFile::flags();
    const bool guest_blocks = nonblocking_flag_.value_or(host_flags & O_NONBLOCK) == 0;
    require((host_flags & O_ACCMODE) != (event == POLLIN ? O_WRONLY : O_RDONLY), EBADF);
    // Whatever this call returns, the waiters must be woken the next time that the stream is ready.
    known_events_ &= both_directions & ~event;
    if ((host_flags & O_NONBLOCK) != 0) {
        if (const ssize_t length = operation(); length >= 0 || errno != EAGAIN || !guest_blocks) {
            return length;
        }
    } else if (event == POLLIN && is_slow_ && reads_time_out(descriptor())) {
        return operation();
    }
    if (await(event, true)) {
        return operation();
    }
    errno = EAGAIN;
    return -1;
}

u64 HostStream::read(std::span<u8> bytes) {
    const auto read_some = [&] { return ::read(descriptor(), bytes.data(), bytes.size()); };
    return host_result(bytes.empty() ? read_some() : transfer(POLLIN, read_some));
}

u64 HostStream::peek(std::span<u8> bytes) {
    require(S_ISFIFO(status().st_mode), EINVAL);
    std::array<int, 2> ends{};
    host_result(pipe2(ends.data(), O_CLOEXEC));
    const HostDescriptor reader(ends[0]);
    const HostDescriptor writer(ends[1]);
    const auto copy = [&] { return tee(descriptor(), writer.number(), bytes.size(), SPLICE_F_NONBLOCK); };
    const u64 length = host_result(transfer(POLLIN, copy));
    return length == 0 ? 0 : host_result(::read(reader.number(), bytes.data(), length));
}

u64 HostStream::write(std::span<const u8> bytes) {
    // POLLOUT promises room for no more than PIPE_BUF bytes.
    const u64 longest_piece = nonblocking_flag_ ? bytes.size() : PIPE_BUF;
    u64 done = 0;
    ssize_t length = 0;
    do {
        length = transfer(POLLOUT, [&] {
            return ::write(descriptor(), bytes.data() + done, std::min(bytes.size() - done, longest_piece));
        });
        require(length >= 0 || done != 0, errno);
        done += std::max<ssize_t>(length, 0);
    } while (length > 0 && done < bytes.size());
    return done;
}

int HostStream::readiness() const {
    await(both_directions, false);
    const int events = poll_now(both_directions);
    known_events_ &= events;
    return events | ((events & POLLIN) != 0 ? poll_readable : 0) |
           ((events & POLLOUT) != 0 ? poll_writable : 0);
}

int HostStream::flags() const {
    const int host_flags = HostFile::flags();
    return nonblocking_flag_ ? (host_flags & ~O_NONBLOCK) | *nonblocking_flag_ : host_flags;
}

void HostStream::set_flags(int flags) {
    HostFile::set_flags(nonblocking_flag_ ? flags | O_NONBLOCK : flags);
    if (nonblocking_flag_) {
        nonblocking_flag_ = flags & O_NONBLOCK;
    }
}

WaitQueue& HostStream::waiters_for(int /*events*/) {
    waits_.add(shared_from_this());
    return waiters_;
}

pollfd HostStream::poll_request() const {
    // poll would report a known hang-up again at once, whatever events it is asked for.
    const bool has_hung_up = (known_events_ & ~both_directions) != 0;
    return {has_hung_up ? -1 : descriptor(), static_cast<short>(both_directions & ~known_events_), 0};
}

void HostStream::check() {
    const int events = poll_now(both_directions);
    if ((events & ~std::exchange(known_events_, events)) != 0) {
        wake_waiters();
    }
}

}  // namespace pmusim::process
