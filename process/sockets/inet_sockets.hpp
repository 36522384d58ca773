#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <netinet/in.h>

#include "process/sockets/socket.hpp"

// These classes model TCP and UDP on the loopback device. No packet is built, delayed or retransmitted.
namespace pmusim::process {

/// Holds the rules for addresses and ports that TCP and UDP share, for IPv4 and IPv6.
class InetSocket : public Socket {
public:
    InetSocket(Network& network, Kind kind, Network::Ports& ports) : Socket(network, kind), ports_(ports) {}
    ~InetSocket() override;

    void bind(const SocketAddress& address) override;
    SocketAddress peer_address() const override { return *remote_; }

protected:
    /// Returns the address that a packet for `address` arrives at. Throws ENETUNREACH unless that is a
    /// loopback address.
    SocketAddress route_to(const SocketAddress& address) const;
    /// Returns the address from which this socket's packets reach `destination`.
    SocketAddress source_for(const SocketAddress& destination) const;
    /// Gives the socket a port if it has none. Throws `error` if none is free.
    void autobind(int error);
    /// Makes `address` the socket's own, with no check.
    void take_address(SocketAddress address);
    /// Connects the socket, which takes a source address for that. Throws `error` if no port is free.
    void set_remote(const SocketAddress& address, int error);
    /// Returns the socket to the address that it had before it was connected.
    void clear_remote();
    /// Adds the message's next `length` bytes to those that are held back.
    void hold_back(Outgoing& message, u64 length);
    /// Returns a packet of the bytes that were held back.
    Packet take_held_bytes(int flags);
    bool is_port_taken(const SocketAddress& address) const;
    /// Returns the socket of `table` that a packet from `source` to `destination` is for, or null.
    static InetSocket* receiver_in(const Network::Ports::Table& table, const SocketAddress& source,
                                   const SocketAddress& destination);
    Network::Ports::Table::key_type key() const { return {local_->port, inode()}; }

    Network::Ports& ports_;
    /// This is set while the socket is connected.
    std::optional<SocketAddress> remote_;
    /// These bytes wait for the end of their packet.
    std::vector<u8> held_;

private:
    /// Returns whether packets for `destination` are for this socket, if it is bound to `own`.
    bool covers(const IpAddress& own, const IpAddress& destination) const;

    std::optional<SocketAddress> before_connecting_;
};

class TcpSocket final : public InetSocket {
public:
    TcpSocket(Network& network, int family);
    ~TcpSocket() override;

    /// A socket with O_NONBLOCK always returns false at first, as in Linux, although the handshake is over.
    bool connect(const SocketAddress& address, const Credentials& caller) override;
    void listen(u64 backlog, const Credentials& caller) override;
    void shut_down(bool receiving, bool sending) override;
    std::optional<u64> send(Outgoing& message) override;

    bool asks_for_push() override { return !held_.empty() && !std::exchange(is_push_promised_, true); }
    void push() override;

    bool is_connected() const override { return state_ == State::connected; }
    u64 unsent_bytes() const override;
    u64 room_to_send() const override;
    int readiness() const override;
    /// Returns the state as TCP_INFO numbers it.
    int state_number() const;

private:
    enum class State : u8 { closed, connecting, connected };
    /// Says what connect() has told the program (Linux's `socket_state`).
    enum class Told : u8 { nothing, in_progress, connected };

    void check_can_receive() const override;
    void queue_has_shrunk() override;
    bool hides_error_from_reader() const override { return has_fin_; }

    void begin_connecting(const SocketAddress& address);
    /// Completes the handshakes that this listener's backlog has room for.
    void admit_clients();
    void stop_listening();
    void disconnect();
    void send_segment(int flags);
    void send_fin();
    void receive_reset();
    bool is_writable() const;

    State state_ = State::closed;
    Told told_ = Told::nothing;
    std::weak_ptr<TcpSocket> peer_;
    /// The peer has sent all its data.
    bool has_fin_ = false;
    bool is_push_promised_ = false;
    /// A send or a poll has found no room (Linux's `SOCK_NOSPACE`).
    mutable bool awaits_room_ = false;
    /// These clients have found this listener's backlog full.
    std::deque<std::weak_ptr<TcpSocket>> waiting_clients_;
};

class UdpSocket final : public InetSocket {
public:
    UdpSocket(Network& network, int family)
        : InetSocket(network, {family, SOCK_DGRAM, IPPROTO_UDP}, network.udp) {}

    bool connect(const SocketAddress& address, const Credentials& caller) override;
    void listen(u64 backlog, const Credentials& caller) override;
    void shut_down(bool receiving, bool sending) override;
    std::optional<u64> send(Outgoing& message) override;

    bool is_connected() const override { return remote_ && remote_->port != 0; }
    int readiness() const override;

private:
    /// This is set while MSG_MORE keeps a datagram open.
    std::optional<SocketAddress> destination_;
};

}  // namespace pmusim::process
