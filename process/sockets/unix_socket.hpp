#pragma once

#include <map>
#include <memory>
#include <optional>

#include "host/host_descriptor.hpp"
#include "process/sockets/socket.hpp"

namespace pmusim::process {

/// Models a socket of Linux's net/unix/af_unix.c. A packet goes straight to the receiver's queue, and counts
/// against the sender's buffer until it is read.
class UnixSocket final : public Socket {
public:
    UnixSocket(Network& network, int type) : Socket(network, {AF_UNIX, type, 0}) {}
    ~UnixSocket() override;

    /// Connects two new sockets, as socketpair does.
    static void join(UnixSocket& first, UnixSocket& second, const Credentials& caller);

    /// An address with a path must have its file. An empty name asks for a new abstract one.
    void bind(const SocketAddress& address) override;
    /// Holds the file of the socket's path open, so that the host gives its id to no other file.
    void keep_file(HostDescriptor file) { file_.emplace(std::move(file)); }
    bool connect(const SocketAddress& address, const Credentials& caller) override;
    void listen(u64 backlog, const Credentials& caller) override;
    void shut_down(bool receiving, bool sending) override;
    std::optional<u64> send(Outgoing& message) override;

    bool is_connected() const override { return peer_name_ != nullptr; }
    SocketAddress peer_address() const override;
    u64 unsent_bytes() const override { return sent_footprint_; }
    u64 room_to_send() const override;
    int readiness() const override;

private:
    void check_can_receive() const override;
    void packet_was_freed(const Packet& packet) override;
    void queue_has_shrunk() override;

    Network::UnixName key_of(const SocketAddress& address) const;
    UnixSocket& find(const SocketAddress& address) const;
    std::shared_ptr<UnixSocket> self() { return std::static_pointer_cast<UnixSocket>(shared_from_this()); }
    void autobind();
    void set_peer(UnixSocket& peer);
    void connect_datagrams(const SocketAddress& address);
    bool takes_datagrams_from(const UnixSocket& sender) const;
    /// Returns whether the target's queue is too long for this socket to add to it. If so, this socket is
    /// woken when the queue shrinks.
    bool must_wait_for(UnixSocket& target) const;
    bool is_writable() const;
    std::optional<u64> send_stream(Outgoing& message);
    std::optional<u64> send_datagram(Outgoing& message);
    u64 send_packet(UnixSocket& target, Outgoing& message, u64 length);

    std::weak_ptr<UnixSocket> peer_;
    /// This is set while the socket is connected, even if the peer has been closed.
    std::shared_ptr<const SocketAddress> peer_name_;
    /// This is set if the socket owns its name. An accepted one only shows its listener's.
    std::optional<decltype(Network::unix_names)::iterator> binding_;
    std::optional<HostDescriptor> file_;
    /// This is the memory of the socket's packets that have not been read (Linux's `sk_wmem_alloc`).
    u64 sent_footprint_ = 0;
    /// These sockets wait for room in this one's queue or backlog. The key is the inode number.
    std::map<u64, std::weak_ptr<const Socket>> blocked_senders_;
};

}  // namespace pmusim::process
