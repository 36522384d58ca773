#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "process/files/open_file.hpp"
#include "process/sockets/network.hpp"
#include "process/sockets/socket_address.hpp"

namespace pmusim::process {

/// Holds the members of a `struct ucred`. The defaults are those of a socket that has no peer.
struct Credentials {
    u32 pid = 0;
    u32 uid = ~u32{0};
    u32 gid = ~u32{0};

    bool operator==(const Credentials&) const = default;
};

/// Holds what SCM_CREDENTIALS and SCM_RIGHTS carry.
struct Ancillary {
    std::optional<Credentials> credentials;
    std::vector<std::shared_ptr<OpenFile>> files;
};

/// Describes a message, or the rest of one, that is being sent.
struct Outgoing {
    u64 length = 0;
    /// Supplies the next bytes. It throws if it cannot.
    std::function<void(std::span<u8>)> fill;
    /// These are flags such as MSG_OOB.
    int flags = 0;
    std::optional<SocketAddress> destination;
    Ancillary ancillary;
    Credentials sender;
};

/// Describes a request to receive, and collects its results.
struct Incoming {
    u64 room = 0;
    /// Takes the next bytes. It throws if it cannot.
    std::function<void(std::span<const u8>)> drain;
    int flags = 0;

    /// This is the call's result so far.
    u64 length = 0;
    /// These are the flags for msg_flags.
    int result_flags = 0;
    std::shared_ptr<const SocketAddress> source;
    Ancillary ancillary;
};

/// Linux's net.core.wmem_default, rmem_default, wmem_max and rmem_max all start with this value.
inline constexpr int default_socket_buffer = 212992;
/// This is the default of net.core.somaxconn.
inline constexpr u32 longest_backlog = 4096;

struct SocketOptions {
    int send_buffer = default_socket_buffer;
    int receive_buffer = default_socket_buffer;
    /// TCP tunes the send buffer itself until SO_SNDBUF sets it.
    bool is_send_buffer_set = false;
    int receive_low_water = 1;
    int reuse_address = 0;
    int reuse_port = 0;
    int pass_credentials = 0;
    int urgent_inline = 0;
    int ipv6_only = 0;
    int cork = 0;
    int lingers = 0;
    int linger_seconds = 0;
    Nanoseconds send_timeout = never;
    Nanoseconds receive_timeout = never;
    /// These options make no difference on a loopback device that loses nothing. The key is a level and a
    /// name.
    std::map<std::pair<int, int>, int> others;
};

/// A Socket has what all families share, like Linux's `struct sock`: the options, the queue of received data
/// and the queue of connections to accept. No member takes simulated time or waits. Those that would have to
/// wait say so, and the socket wakes its waiters when they should try again.
class Socket : public OpenFile, public std::enable_shared_from_this<Socket> {
public:
    struct Kind {
        int family = 0;
        int type = 0;
        int protocol = 0;
    };

    Socket(Network& network, Kind kind);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;

    virtual void bind(const SocketAddress& address) = 0;
    /// Returns false if the connection has to wait.
    virtual bool connect(const SocketAddress& address, const Credentials& caller) = 0;
    virtual void listen(u64 backlog, const Credentials& caller) = 0;
    /// Returns null if no connection is waiting.
    virtual std::shared_ptr<Socket> accept();
    virtual void shut_down(bool receiving, bool sending) = 0;
    /// Sends one packet, and returns its length. Returns nothing if there is no room.
    virtual std::optional<u64> send(Outgoing& message) = 0;
    /// Returns whether MSG_MORE has made a stream hold data back, and no call to push() has been promised
    /// yet. The caller thereby promises one.
    virtual bool asks_for_push() { return false; }
    /// Sends the data that MSG_MORE has held back.
    virtual void push() {}
    /// Returns false if the request should wait for more data. A stream may have given some already.
    bool receive(Incoming& request);

    virtual bool is_connected() const = 0;
    /// The socket must be connected, or have just been accepted.
    virtual SocketAddress peer_address() const = 0;
    /// Returns the count for SIOCOUTQ.
    virtual u64 unsent_bytes() const { return 0; }
    /// Returns how many bytes of a stream can be sent at once without waiting.
    virtual u64 room_to_send() const { return 0; }

    u64 read(std::span<u8> bytes) override;
    u64 peek(std::span<u8> bytes) override;
    u64 write(std::span<const u8> bytes) override;
    struct stat status() const override;
    std::string name() const override;
    int flags() const override { return flags_; }
    void set_flags(int flags) override;
    std::optional<u64> bytes_to_read() const override;

    const Kind& kind() const { return kind_; }
    u64 inode() const { return inode_; }
    bool is_stream() const { return kind_.type == SOCK_STREAM; }
    bool is_listening() const { return backlog_.has_value(); }
    bool is_at_urgent_mark() const { return !queue_.empty() && queue_.front().is_urgent; }
    const SocketAddress& local_address() const { return *local_; }
    const Credentials& peer_credentials() const { return peer_credentials_; }
    /// Returns the pending error and clears it, as SO_ERROR does.
    int take_error() { return std::exchange(error_, 0); }

    /// Returns the inode numbers of the sockets in flight in this one's queues.
    std::vector<u64> queued_sockets() const;
    /// Discards the received data and the connections that wait to be accepted.
    void drop_queues();

    SocketOptions options;

protected:
    /// Keeps files in flight while it lives.
    struct PassedFiles {
        PassedFiles(Network& owner, std::vector<std::shared_ptr<OpenFile>> passed);
        PassedFiles(const PassedFiles&) = delete;
        PassedFiles& operator=(const PassedFiles&) = delete;
        ~PassedFiles() { network.end_flight(std::move(files)); }

        Network& network;
        std::vector<std::shared_ptr<OpenFile>> files;
    };

    /// Models Linux's `struct sk_buff`.
    struct Packet {
        std::vector<u8> bytes;
        /// A stream's reader has taken this many bytes.
        u64 consumed = 0;
        /// This much kernel memory is charged for the packet (Linux's `truesize`).
        u64 footprint = 0;
        /// The packet is the one byte of the last send with MSG_OOB.
        bool is_urgent = false;
        std::shared_ptr<const SocketAddress> source;
        /// This socket is told when the packet leaves the queue.
        std::weak_ptr<Socket> sender;
        std::optional<Credentials> credentials;
        std::unique_ptr<PassedFiles> passed;
    };

    /// Returns a packet of the message's next `length` bytes.
    Packet make_packet(Outgoing& message, u64 length);
    /// Returns the length of a stream's next packet, which is at most `most`. An urgent byte goes alone.
    static u64 next_piece(const Outgoing& message, u64 most);
    static void deliver(Socket& target, Packet packet);
    void throw_pending_error();
    /// Returns the poll events that do not depend on the family.
    int common_readiness() const;
    bool is_backlog_full() const { return accept_queue_.size() > backlog_.value_or(0); }

    /// Throws unless the socket is in a state in which it can receive.
    virtual void check_can_receive() const {}
    /// Is called on the sender when one of its packets has left a queue.
    virtual void packet_was_freed(const Packet& /*packet*/) {}
    /// Is called on the receiver when it has taken something from its queue.
    virtual void queue_has_shrunk() {}
    /// Returns whether a stream has ended in good order, so that a read does not report a later error.
    virtual bool hides_error_from_reader() const { return false; }

    Network& network_;
    std::shared_ptr<const SocketAddress> local_;
    Credentials peer_credentials_;
    std::deque<Packet> queue_;
    /// These count the unread bytes in the queue, and the footprints of its packets.
    u64 queued_bytes_ = 0;
    u64 queued_footprint_ = 0;
    /// This is set while the socket listens.
    std::optional<u64> backlog_;
    std::deque<std::shared_ptr<Socket>> accept_queue_;
    int error_ = 0;
    bool receive_is_shut_ = false;
    bool send_is_shut_ = false;

private:
    u64 read_with(std::span<u8> bytes, int flags);
    bool receive_datagram(Incoming& request);
    bool receive_stream(Incoming& request);
    bool receive_urgent(Incoming& request);
    /// Copies from the queue. Returns true if it stopped at a boundary that one read does not cross.
    bool copy_stream(Incoming& request);
    /// Gives the request what accompanies the packet's data.
    void describe(Packet& packet, Incoming& request) const;
    void free_first_packet();
    void end_urgent_mark();

    Kind kind_;
    u64 inode_;
    int flags_;
    /// This is the urgent byte, until it has been read.
    std::optional<u8> urgent_byte_;
    bool has_urgent_mark_ = false;
};

}  // namespace pmusim::process
