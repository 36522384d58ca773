#pragma once

#include "process/common/host_waits.hpp"
#include "process/files/open_file.hpp"

namespace pmusim::process {

/// Returns whether reading or writing the file can wait for another process or for a person.
bool is_stream(const struct stat& status);

/// A HostStream is a pipe, a socket or a terminal of the host. No call on it blocks in the host: HostWaits
/// does the waiting.
class HostStream : public HostFile, public HostWatch, public std::enable_shared_from_this<HostStream> {
public:
    /// Wraps a descriptor that pmusim has inherited. Other processes share its flags.
    HostStream(HostDescriptor descriptor, HostWaits& waits);
    /// Wraps a descriptor that was opened with O_NONBLOCK for a guest that asked for `flags`.
    HostStream(HostDescriptor descriptor, std::string path, int flags, HostWaits& waits);

    u64 read(std::span<u8> bytes) override;
    u64 peek(std::span<u8> bytes) override;
    u64 write(std::span<const u8> bytes) override;
    bool can_block() const override { return true; }
    int readiness() const override;
    int flags() const override;
    void set_flags(int flags) override;
    WaitQueue& waiters_for(int events) override;

    bool has_waiters() const override { return !waiters_.empty(); }
    pollfd poll_request() const override;
    void check() override;

protected:
    /// Returns whether a guest has the other end. Simulated time must not be stopped to wait for such a peer,
    /// which needs it to pass.
    virtual bool has_guest_peer() const { return false; }

private:
    /// Runs a read or a write once the host will not block in it. Returns the operation's result, or -1 with
    /// errno set to EAGAIN.
    ssize_t transfer(int event, const std::function<ssize_t()>& operation);
    /// Returns whether one of the events, a hang-up or an error has come.
    bool await(int events, bool call_blocks) const;
    int poll_now(int events) const;

    HostWaits& waits_;
    /// This is O_NONBLOCK or 0, as the guest has set it. It is empty if the guest uses the host's flag
    /// directly.
    std::optional<int> nonblocking_flag_;
    /// A stream is slow if it is a terminal, or if a brief wait for it has timed out before.
    mutable bool is_slow_;
    /// The waiters have already been woken for these poll events.
    mutable int known_events_ = 0;
};

}  // namespace pmusim::process
