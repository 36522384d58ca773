#include "process/sockets/unix_socket.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include <fmt/format.h>
#include <poll.h>

#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

/// This is the default of Linux's net.unix.max_dgram_qlen.
constexpr u64 max_queued_datagrams = 10;
/// A stream's packet has at most one page with its skb_shared_info, and 32 KiB more.
constexpr u64 longest_stream_packet = 36544;

}  // namespace

UnixSocket::~UnixSocket() {
    if (binding_) {
        network_.unix_names.erase(*binding_);
    }
    // A connection that was never accepted is reset, like one whose data was never read.
    for (const std::shared_ptr<Socket>& connection : accept_queue_) {
        if (const std::shared_ptr<UnixSocket> client = static_cast<UnixSocket&>(*connection).peer_.lock()) {
            client->error_ = ECONNRESET;
        }
    }
    if (const std::shared_ptr<UnixSocket> peer = peer_.lock(); peer && kind().type != SOCK_DGRAM) {
        peer->receive_is_shut_ = peer->send_is_shut_ = true;
        peer->error_ = queue_.empty() ? peer->error_ : ECONNRESET;
        peer->announce(POLL_HUP);
    }
    drop_queues();
    UnixSocket::queue_has_shrunk();
    // A collection looks at every socket in flight. While there are many, only a share of the closes makes
    // one, so that a close costs a constant time on average.
    constexpr u64 files_for_each_close = 32;
    if (inode() % (network_.files_in_flight() / files_for_each_close | 1) == 0) {
        network_.collect_garbage();
    }
}

void UnixSocket::set_peer(UnixSocket& peer) {
    peer_ = peer.self();
    peer_name_ = peer.local_;
}

void UnixSocket::join(UnixSocket& first, UnixSocket& second, const Credentials& caller) {
    first.set_peer(second);
    second.set_peer(first);
    first.peer_credentials_ = second.peer_credentials_ = caller;
}

Network::UnixName UnixSocket::key_of(const SocketAddress& address) const {
    return address.file ? Network::UnixName(*address.file) : std::pair(kind().type, address.name);
}

UnixSocket& UnixSocket::find(const SocketAddress& address) const {
    const auto found = network_.unix_names.find(key_of(address));
    require(found != network_.unix_names.end(), ECONNREFUSED);
    require(found->second->kind().type == kind().type, EPROTOTYPE);
    return *found->second;
}

void UnixSocket::autobind() {
    constexpr u32 name_count = 0x100000;
    for (u32 tries = 0; local_->name.empty(); ++tries) {
        require(tries < name_count, ENOSPC);
        const SocketAddress address{AF_UNIX,
                                    '\0' + fmt::format("{:05x}", ++network_.last_autobind % name_count)};
        if (!network_.unix_names.contains(key_of(address))) {
            bind(address);
        }
    }
}

void UnixSocket::bind(const SocketAddress& address) {
    if (address.name.empty()) {
        autobind();
        return;
    }
    require(local_->name.empty(), EINVAL);
    const auto [place, is_new] = network_.unix_names.emplace(key_of(address), this);
    require(is_new, EADDRINUSE);
    local_ = std::make_shared<const SocketAddress>(address);
    binding_ = place;
}

void UnixSocket::listen(u64 backlog, const Credentials& caller) {
    require(kind().type != SOCK_DGRAM, EOPNOTSUPP);
    require(binding_ && !peer_name_, EINVAL);
    backlog_ = backlog;
    peer_credentials_ = caller;
    queue_has_shrunk();
}

bool UnixSocket::takes_datagrams_from(const UnixSocket& sender) const {
    return !peer_name_ || peer_.lock().get() == &sender;
}

void UnixSocket::connect_datagrams(const SocketAddress& address) {
    const std::shared_ptr<UnixSocket> old_peer = peer_.lock();
    if (address.family == AF_UNSPEC) {
        peer_.reset();
        peer_name_.reset();
    } else {
        UnixSocket& target = find(address);
        require(target.takes_datagrams_from(*this), EPERM);
        set_peer(target);
    }
    if (old_peer && old_peer != peer_.lock()) {
        drop_queues();
        queue_has_shrunk();
    }
    wake_waiters(POLLOUT);
}

bool UnixSocket::connect(const SocketAddress& address, const Credentials& caller) {
    if (options.pass_credentials != 0) {
        autobind();
    }
    if (kind().type == SOCK_DGRAM) {
        connect_datagrams(address);
        return true;
    }
    UnixSocket& listener = find(address);
    require(listener.is_listening() && !listener.receive_is_shut_, ECONNREFUSED);
    if (listener.is_backlog_full()) {
        listener.blocked_senders_[inode()] = weak_from_this();
        return false;
    }
    require(!peer_name_, EISCONN);
    require(!is_listening(), EINVAL);
    const auto connection = std::make_shared<UnixSocket>(network_, kind().type);
    connection->local_ = listener.local_;
    connection->options.pass_credentials = listener.options.pass_credentials;
    join(*this, *connection, caller);
    peer_credentials_ = listener.peer_credentials_;
    listener.accept_queue_.push_back(connection);
    listener.announce(POLL_IN);
    wake_waiters(POLLOUT);
    return true;
}

void UnixSocket::shut_down(bool receiving, bool sending) {
    receive_is_shut_ |= receiving;
    send_is_shut_ |= sending;
    wake_waiters();
    queue_has_shrunk();
    if (const std::shared_ptr<UnixSocket> peer = peer_.lock(); peer && kind().type != SOCK_DGRAM) {
        peer->receive_is_shut_ |= sending;
        peer->send_is_shut_ |= receiving;
        peer->wake_waiters();
        if (sending) {
            peer->signal_owner(receiving ? POLL_HUP : POLL_IN);
        }
    }
}

bool UnixSocket::must_wait_for(UnixSocket& target) const {
    const bool is_full = target.queue_.size() > max_queued_datagrams && target.peer_.lock().get() != this;
    if (is_full) {
        target.blocked_senders_[inode()] = weak_from_this();
    }
    return is_full;
}

u64 UnixSocket::send_packet(UnixSocket& target, Outgoing& message, u64 length) {
    Packet packet = make_packet(message, length);
    packet.credentials = message.ancillary.credentials.value_or(message.sender);
    if (!message.ancillary.files.empty()) {
        packet.passed = std::make_unique<PassedFiles>(network_, std::exchange(message.ancillary.files, {}));
    }
    sent_footprint_ += packet.footprint;
    deliver(target, std::move(packet));
    return length;
}

u64 UnixSocket::room_to_send() const {
    // Two packets fit in the buffer, so that the reader and the writer can work at the same time.
    constexpr u64 overhead = 64;
    const u64 buffer = options.send_buffer;
    return sent_footprint_ < buffer ? std::min(buffer / 2 - overhead, longest_stream_packet) : 0;
}

std::optional<u64> UnixSocket::send_stream(Outgoing& message) {
    require(!message.destination, peer_name_ ? EISCONN : EOPNOTSUPP);
    require(peer_name_ != nullptr, ENOTCONN);
    require(!send_is_shut_, EPIPE);
    if (message.length == 0) {
        return 0;
    }
    const std::shared_ptr<UnixSocket> peer = peer_.lock();
    require(peer && !peer->receive_is_shut_, EPIPE);
    if (room_to_send() == 0) {
        return std::nullopt;
    }
    return send_packet(*peer, message, next_piece(message, room_to_send()));
}

std::optional<u64> UnixSocket::send_datagram(Outgoing& message) {
    constexpr u64 overhead = 32;
    require((message.flags & MSG_OOB) == 0, EOPNOTSUPP);
    require(message.destination || peer_name_, ENOTCONN);
    if (options.pass_credentials != 0) {
        autobind();
    }
    require(message.length <= options.send_buffer - overhead, EMSGSIZE);
    throw_pending_error();
    require(!send_is_shut_, EPIPE);
    const std::shared_ptr<UnixSocket> target =
        message.destination ? find(*message.destination).self() : peer_.lock();
    if (!target) {
        peer_name_.reset();
        drop_queues();
        throw SystemCallError(ECONNREFUSED);
    }
    require(target->takes_datagrams_from(*this), EPERM);
    require(!target->receive_is_shut_, EPIPE);
    if (room_to_send() == 0 || must_wait_for(*target)) {
        return std::nullopt;
    }
    return send_packet(*target, message, message.length);
}

std::optional<u64> UnixSocket::send(Outgoing& message) {
    return is_stream() ? send_stream(message) : send_datagram(message);
}

SocketAddress UnixSocket::peer_address() const {
    const std::shared_ptr<UnixSocket> peer = peer_.lock();
    return peer ? *peer->local_ : *peer_name_;
}

bool UnixSocket::is_writable() const {
    return !is_listening() && 4 * sent_footprint_ <= static_cast<u64>(options.send_buffer);
}

int UnixSocket::readiness() const {
    const std::shared_ptr<UnixSocket> peer = peer_.lock();
    const bool can_send = is_writable() && !(peer && must_wait_for(*peer));
    const bool is_unconnected = kind().type != SOCK_DGRAM && !peer_name_ && !is_listening();
    return common_readiness() | (can_send ? poll_writable | POLLWRBAND : 0) | (is_unconnected ? POLLHUP : 0);
}

void UnixSocket::check_can_receive() const {
    require(kind().type == SOCK_DGRAM || peer_name_, is_stream() ? EINVAL : ENOTCONN);
}

void UnixSocket::packet_was_freed(const Packet& packet) {
    const bool was_writable = is_writable();
    sent_footprint_ -= packet.footprint;
    if (is_writable()) {
        wake_waiters(POLLOUT);
        if (!was_writable) {
            signal_owner(POLL_OUT);
        }
    }
}

void UnixSocket::queue_has_shrunk() {
    for (const auto& [number, blocked] : std::exchange(blocked_senders_, {})) {
        if (const auto sender = std::const_pointer_cast<Socket>(blocked.lock())) {
            sender->wake_waiters(POLLOUT);
        }
    }
}

}  // namespace pmusim::process
