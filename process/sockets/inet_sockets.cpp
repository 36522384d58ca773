#include "process/sockets/inet_sockets.hpp"

#include <algorithm>
#include <csignal>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "process/common/resource_limits.hpp"
#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

// These are the defaults of net.ipv4.ip_local_port_range, tcp_wmem and tcp_rmem.
constexpr u32 first_ephemeral_port = 32768;
constexpr u32 ephemeral_port_count = 28232;
constexpr int first_tcp_send_buffer = 16384;
constexpr int tcp_receive_buffer = 131072;
/// Linux enlarges the send buffer of a new connection to twenty of the loopback device's 64 KiB segments,
/// with their overhead.
constexpr int tuned_tcp_send_buffer = 2626560;

auto on_port(const Network::Ports::Table& table, u16 port) {
    return std::ranges::subrange(table.lower_bound({port, 0}),
                                 table.upper_bound({port, std::numeric_limits<u64>::max()}));
}

}  // namespace

InetSocket::~InetSocket() {
    ports_.bound.erase(key());
}

bool InetSocket::covers(const IpAddress& own, const IpAddress& destination) const {
    if (!own.is_any()) {
        return own == destination;
    }
    return own.is_ipv4() ? destination.is_ipv4() : !destination.is_ipv4() || options.ipv6_only == 0;
}

bool InetSocket::is_port_taken(const SocketAddress& address) const {
    return std::ranges::any_of(on_port(ports_.bound, address.port), [&](const auto& entry) {
        const InetSocket& other = *entry.second;
        const bool reuses = options.reuse_address != 0 && other.options.reuse_address != 0;
        const bool shares =
            (reuses && !other.is_listening()) || (options.reuse_port != 0 && other.options.reuse_port != 0);
        return &other != this && !shares &&
               (covers(address.ip, other.local_->ip) || other.covers(other.local_->ip, address.ip));
    });
}

void InetSocket::take_address(SocketAddress address) {
    ports_.bound.erase(key());
    address.family = kind().family;
    local_ = std::make_shared<const SocketAddress>(std::move(address));
    if (local_->port != 0) {
        ports_.bound[key()] = this;
    }
}

void InetSocket::autobind(int error) {
    for (u32 tries = 0; local_->port == 0; ++tries) {
        require(tries < ephemeral_port_count, error);
        ports_.last_ephemeral = (ports_.last_ephemeral + 1) % ephemeral_port_count;
        const auto port = static_cast<u16>(first_ephemeral_port + ports_.last_ephemeral);
        if (on_port(ports_.bound, port).empty()) {
            take_address({.ip = local_->ip, .port = port});
        }
    }
}

void InetSocket::bind(const SocketAddress& address) {
    require(!address.ip.is_ipv4() || options.ipv6_only == 0, EINVAL);
    require(address.ip.is_any() || address.ip.is_loopback(), EADDRNOTAVAIL);
    require(address.port == 0 || address.port >= IPPORT_RESERVED || is_privileged(), EACCES);
    require(local_->port == 0, EINVAL);
    require(!is_port_taken(address), EADDRINUSE);
    take_address(address);
    autobind(EADDRINUSE);
}

SocketAddress InetSocket::route_to(const SocketAddress& address) const {
    const bool is_ipv4 = address.ip.is_ipv4();
    require(address.ip.is_any() || address.ip.is_loopback(), ENETUNREACH);
    require(covers(local_->ip, address.ip) || (!local_->ip.is_any() && local_->ip.is_ipv4() == is_ipv4),
            ENETUNREACH);
    return {.family = kind().family,
            .ip = address.ip.is_any() ? IpAddress::loopback(is_ipv4) : address.ip,
            .port = address.port};
}

SocketAddress InetSocket::source_for(const SocketAddress& destination) const {
    return {.ip = local_->ip.is_any() ? IpAddress::loopback(destination.ip.is_ipv4()) : local_->ip,
            .port = local_->port};
}

InetSocket* InetSocket::receiver_in(const Network::Ports::Table& table, const SocketAddress& source,
                                    const SocketAddress& destination) {
    // As in Linux's `compute_score`, the socket that says most about the packet gets it.
    std::vector<InetSocket*> best;
    int best_score = 0;
    for (const auto& [place, socket] : on_port(table, destination.port)) {
        const std::optional<SocketAddress>& remote = socket->remote_;
        const IpAddress& own = socket->local_->ip;
        const bool matches = socket->covers(own, destination.ip) &&
                             (!remote || (remote->ip == source.ip && remote->port == source.port));
        const int score = (remote ? 4 : 0) + (own.is_any() ? 0 : 2) + (own.is_ipv4() ? 1 : 0);
        if (matches && score >= best_score) {
            best.resize(score == std::exchange(best_score, score) ? best.size() : 0);
            best.push_back(socket);
        }
    }
    if (best.empty()) {
        return nullptr;
    }
    return best.back()->options.reuse_port != 0 ? best[source.port % best.size()] : best.back();
}

void InetSocket::set_remote(const SocketAddress& address, int error) {
    const SocketAddress destination = route_to(address);
    const SocketAddress before = before_connecting_.value_or(*local_);
    autobind(error);
    take_address(source_for(destination));
    before_connecting_ = before;
    remote_ = destination;
}

void InetSocket::clear_remote() {
    remote_.reset();
    held_.clear();
    if (before_connecting_) {
        take_address(*std::exchange(before_connecting_, std::nullopt));
    }
}

void InetSocket::hold_back(Outgoing& message, u64 length) {
    const Packet part = make_packet(message, length);
    held_.insert(held_.end(), part.bytes.begin(), part.bytes.end());
}

Socket::Packet InetSocket::take_held_bytes(int flags) {
    Outgoing whole{.length = held_.size(),
                   .fill = [this](std::span<u8> bytes) { std::ranges::copy(held_, bytes.begin()); },
                   .flags = flags};
    Packet packet = make_packet(whole, held_.size());
    packet.source = nullptr;
    held_ = {};
    return packet;
}

TcpSocket::TcpSocket(Network& network, int family)
    : InetSocket(network, {family, SOCK_STREAM, IPPROTO_TCP}, network.tcp) {
    options.send_buffer = first_tcp_send_buffer;
    options.receive_buffer = tcp_receive_buffer;
}

TcpSocket::~TcpSocket() {
    stop_listening();
    const bool aborts = !queue_.empty() || (options.lingers != 0 && options.linger_seconds == 0);
    if (const std::shared_ptr<TcpSocket> peer = peer_.lock(); peer && aborts) {
        peer->receive_reset();
    } else {
        send_fin();
    }
}

void TcpSocket::send_segment(int flags) {
    if (held_.empty()) {
        return;
    }
    Packet packet = take_held_bytes(flags);
    if (const std::shared_ptr<TcpSocket> peer = peer_.lock()) {
        deliver(*peer, std::move(packet));
    } else {
        // The peer has been closed, and so answers data with a reset.
        receive_reset();
    }
}

void TcpSocket::push() {
    is_push_promised_ = false;
    send_segment(0);
}

void TcpSocket::send_fin() {
    send_segment(0);
    const std::shared_ptr<TcpSocket> peer = peer_.lock();
    if (!peer || peer->has_fin_ || peer->state_ != State::connected) {
        return;
    }
    peer->has_fin_ = peer->receive_is_shut_ = true;
    if (peer->send_is_shut_) {
        state_ = peer->state_ = State::closed;
    }
    peer->wake_waiters();
    peer->signal_owner(peer->send_is_shut_ ? POLL_HUP : POLL_IN);
}

void TcpSocket::receive_reset() {
    if (state_ == State::closed) {
        return;
    }
    const int error = has_fin_ ? EPIPE : ECONNRESET;
    error_ = state_ == State::connecting ? ECONNREFUSED : error;
    state_ = State::closed;
    receive_is_shut_ = send_is_shut_ = true;
    peer_.reset();
    announce(POLL_ERR);
}

void TcpSocket::stop_listening() {
    ports_.listening.erase(key());
    backlog_.reset();
    for (const std::shared_ptr<Socket>& connection : std::exchange(accept_queue_, {})) {
        waiting_clients_.push_back(static_cast<TcpSocket&>(*connection).peer_);
        static_cast<TcpSocket&>(*connection).peer_.reset();
    }
    for (const std::weak_ptr<TcpSocket>& waiting : std::exchange(waiting_clients_, {})) {
        if (const std::shared_ptr<TcpSocket> client = waiting.lock()) {
            client->receive_reset();
        }
    }
}

void TcpSocket::disconnect() {
    stop_listening();
    if (const std::shared_ptr<TcpSocket> peer = std::exchange(peer_, {}).lock()) {
        peer->receive_reset();
    }
    drop_queues();
    clear_remote();
    state_ = State::closed;
    told_ = Told::nothing;
    has_fin_ = receive_is_shut_ = send_is_shut_ = false;
    wake_waiters();
}

void TcpSocket::admit_clients() {
    while (!waiting_clients_.empty() && !is_backlog_full()) {
        const std::shared_ptr<TcpSocket> client = waiting_clients_.front().lock();
        waiting_clients_.pop_front();
        if (!client || client->state_ != State::connecting || client->remote_->port != local_->port) {
            continue;
        }
        const auto connection = std::make_shared<TcpSocket>(network_, kind().family);
        connection->options = options;
        connection->take_address(*client->remote_);
        connection->remote_ = *client->local_;
        connection->remote_->family = kind().family;
        connection->told_ = Told::connected;
        connection->peer_ = client;
        client->peer_ = connection;
        for (TcpSocket* end : {client.get(), connection.get()}) {
            end->state_ = State::connected;
            end->options.send_buffer =
                end->options.is_send_buffer_set ? end->options.send_buffer : tuned_tcp_send_buffer;
        }
        accept_queue_.push_back(connection);
        announce(POLL_IN);
        client->announce(POLL_OUT);
    }
}

void TcpSocket::begin_connecting(const SocketAddress& address) {
    require(state_ == State::closed && !is_listening(), EISCONN);
    set_remote(address, EADDRNOTAVAIL);
    error_ = 0;
    state_ = State::connecting;
    told_ = Told::in_progress;
    if (auto* listener = static_cast<TcpSocket*>(receiver_in(ports_.listening, *local_, *remote_))) {
        // A program that keeps giving up and trying again must not lengthen the list.
        while (!listener->waiting_clients_.empty() && listener->waiting_clients_.back().expired()) {
            listener->waiting_clients_.pop_back();
        }
        listener->waiting_clients_.push_back(std::static_pointer_cast<TcpSocket>(shared_from_this()));
        listener->admit_clients();
    } else {
        receive_reset();
    }
}

bool TcpSocket::connect(const SocketAddress& address, const Credentials& /*caller*/) {
    if (address.family == AF_UNSPEC) {
        disconnect();
        return true;
    }
    require(told_ != Told::connected, EISCONN);
    const bool blocks = (flags() & O_NONBLOCK) == 0;
    if (told_ == Told::nothing) {
        begin_connecting(address);
        if (!blocks) {
            return false;
        }
    }
    if (state_ == State::connecting) {
        require(blocks, EALREADY);
        return false;
    }
    if (state_ == State::closed) {
        const int error = take_error();
        disconnect();
        throw SystemCallError(error != 0 ? error : ECONNABORTED);
    }
    told_ = Told::connected;
    return true;
}

void TcpSocket::listen(u64 backlog, const Credentials& /*caller*/) {
    require(told_ == Told::nothing, EINVAL);
    autobind(EADDRINUSE);
    require(is_listening() || !is_port_taken(*local_), EADDRINUSE);
    backlog_ = backlog;
    receive_is_shut_ = send_is_shut_ = false;
    ports_.listening[key()] = this;
    admit_clients();
}

void TcpSocket::shut_down(bool receiving, bool sending) {
    if ((is_listening() && receiving) || state_ == State::connecting) {
        disconnect();
    } else if (!is_listening()) {
        require(state_ == State::connected, ENOTCONN);
        told_ = Told::connected;
        receive_is_shut_ |= receiving;
        if (sending && !std::exchange(send_is_shut_, true)) {
            send_fin();
            state_ = has_fin_ ? State::closed : state_;
        }
        wake_waiters();
    }
}

u64 TcpSocket::unsent_bytes() const {
    // The peer's queue stands for both buffers. What its own buffer has no room for is still in this one's.
    const std::shared_ptr<TcpSocket> peer = peer_.lock();
    return peer ? peer->queued_bytes_ - std::min<u64>(peer->queued_bytes_, peer->options.receive_buffer) : 0;
}

u64 TcpSocket::room_to_send() const {
    const u64 buffer = options.send_buffer;
    return state_ == State::connected ? buffer - std::min(buffer, unsent_bytes()) : 0;
}

bool TcpSocket::is_writable() const {
    return 2 * room_to_send() >= unsent_bytes();
}

std::optional<u64> TcpSocket::send(Outgoing& message) {
    constexpr u64 longest_segment = 65483;
    throw_pending_error();
    require(state_ != State::closed && !send_is_shut_, EPIPE);
    if (state_ == State::connected && message.length == 0) {
        return 0;
    }
    if (room_to_send() == 0) {
        awaits_room_ = true;
        return std::nullopt;
    }
    const bool is_urgent = (message.flags & MSG_OOB) != 0;
    if (is_urgent) {
        send_segment(0);
    }
    const u64 length = next_piece(message, std::min(room_to_send(), longest_segment));
    hold_back(message, length);
    if (is_urgent || (message.flags & MSG_MORE) == 0 || held_.size() >= longest_segment) {
        send_segment(message.length == 0 ? message.flags : 0);
    }
    return length;
}

void TcpSocket::queue_has_shrunk() {
    if (is_listening()) {
        admit_clients();
    } else if (const std::shared_ptr<TcpSocket> peer = peer_.lock();
               peer && peer->is_writable() && std::exchange(peer->awaits_room_, false)) {
        peer->announce(POLL_OUT);
    }
}

void TcpSocket::check_can_receive() const {
    require(remote_.has_value(), ENOTCONN);
}

int TcpSocket::readiness() const {
    if (is_listening() || state_ == State::connecting) {
        return common_readiness();
    }
    const bool can_send = send_is_shut_ || is_writable();
    awaits_room_ |= !can_send;
    return common_readiness() | (can_send ? poll_writable : 0) | (state_ == State::closed ? POLLHUP : 0);
}

int TcpSocket::state_number() const {
    if (state_ == State::closed) {
        return is_listening() ? TCP_LISTEN : TCP_CLOSE;
    }
    if (state_ == State::connecting) {
        return TCP_SYN_SENT;
    }
    if (has_fin_) {
        return TCP_CLOSE_WAIT;
    }
    return send_is_shut_ ? TCP_FIN_WAIT2 : TCP_ESTABLISHED;
}

bool UdpSocket::connect(const SocketAddress& address, const Credentials& /*caller*/) {
    if (address.family == AF_UNSPEC) {
        clear_remote();
    } else {
        set_remote(address, EAGAIN);
    }
    return true;
}

void UdpSocket::listen(u64 /*backlog*/, const Credentials& /*caller*/) {
    throw SystemCallError(EOPNOTSUPP);
}

void UdpSocket::shut_down(bool receiving, bool sending) {
    // Linux wakes the readers of an unconnected socket too, and programs use that to stop a thread.
    receive_is_shut_ |= receiving;
    send_is_shut_ |= sending;
    wake_waiters();
    require(remote_.has_value(), ENOTCONN);
}

std::optional<u64> UdpSocket::send(Outgoing& message) {
    constexpr u64 longest_for_ipv4 = 65507;
    constexpr u64 longest_for_ipv6 = 65527;
    require(message.length <= std::numeric_limits<u16>::max(), EMSGSIZE);
    require((message.flags & MSG_OOB) == 0, EOPNOTSUPP);
    if (!destination_) {
        require(message.destination || remote_, EDESTADDRREQ);
        require(!message.destination || message.destination->port != 0, EINVAL);
        autobind(EAGAIN);
    }
    const SocketAddress destination = destination_
                                          ? *std::exchange(destination_, std::nullopt)
                                          : route_to(message.destination ? *message.destination : *remote_);
    // A failure discards the open datagram.
    std::vector<u8> earlier = std::exchange(held_, {});
    const u64 length = message.length;
    require(earlier.size() + length <= (destination.ip.is_ipv4() ? longest_for_ipv4 : longest_for_ipv6),
            EMSGSIZE);
    throw_pending_error();
    require(!send_is_shut_, EPIPE);
    hold_back(message, length);
    held_.insert(held_.begin(), earlier.begin(), earlier.end());
    if ((message.flags & MSG_MORE) != 0) {
        destination_ = destination;
        return length;
    }
    Packet packet = take_held_bytes(0);
    SocketAddress source = source_for(destination);
    auto* receiver = static_cast<UdpSocket*>(receiver_in(ports_.bound, source, destination));
    if (receiver == nullptr && remote_ && remote_->port == destination.port) {
        // Only a connected socket hears of the ICMP message that says that the port is unreachable.
        error_ = ECONNREFUSED;
        announce(POLL_ERR);
    } else if (receiver != nullptr &&
               receiver->queued_footprint_ <= static_cast<u64>(receiver->options.receive_buffer)) {
        source.family = receiver->kind().family;
        packet.source = std::make_shared<const SocketAddress>(std::move(source));
        deliver(*receiver, std::move(packet));
    }
    return length;
}

int UdpSocket::readiness() const {
    return common_readiness() | poll_writable | POLLWRBAND;
}

}  // namespace pmusim::process
