#pragma once

#include <optional>

#include "process/sockets/socket.hpp"
#include "process/tasks/call.hpp"

// These helpers serve all the calls on sockets.
namespace pmusim::process::calls {

/// Keeps the socket of a call that waits, whatever becomes of its descriptor.
struct SocketWait final : CallState {
    std::shared_ptr<Socket> socket;
    /// sendmmsg and recvmmsg have finished this many messages.
    u64 messages_done = 0;
    /// recvmmsg takes no more messages after this time.
    std::optional<Nanoseconds> last_message_at;
};

/// Returns the socket in argument 0, and makes a SocketWait the call's state. Throws ENOTSOCK for another
/// file.
Socket& socket_argument(Call& call);
Credentials credentials_of(const Call& call);

enum class SocketWork : u8 { create, connect, accept, send, receive };
/// Spends the simulated time of one operation, apart from the copying of its data.
void charge_socket_work(Call& call, const Socket::Kind& kind, SocketWork work);

/// Says how long a call may wait. It must be made before the attempt, because reading the clock takes time.
class SocketPatience {
public:
    /// `timeout` is that of SO_SNDTIMEO or SO_RCVTIMEO.
    SocketPatience(Call& call, const Socket& socket, Nanoseconds timeout, int message_flags = 0);

    bool never_waits() const { return never_waits_; }
    bool may_wait() const { return !never_waits_ && !has_expired_; }
    /// A call that has a timeout is never restarted after a signal.
    Result block(Call& call) const {
        return call.block(deadline_ == never ? OnSignal::restart_if_asked : OnSignal::fail, deadline_);
    }

private:
    bool never_waits_;
    Nanoseconds deadline_;
    bool has_expired_;
};

enum class AddressUse : u8 { bind, connect, send };
/// Reads a sockaddr for a socket. Unless it is for bind, a path in it is looked up.
SocketAddress read_address(Call& call, const Socket& socket, u64 address, int length, AddressUse use);
/// Stores as much of a sockaddr as the length at `length_address` allows, and replaces that length by the
/// whole. A null `value` has the length 0. Models Linux's `move_addr_to_user`.
void store_address(Call& call, const SocketAddress* value, u64 address, u64 length_address);

}  // namespace pmusim::process::calls
