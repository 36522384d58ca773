#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/bits.hpp"
#include "process/files/file_id.hpp"

namespace pmusim::process {

class InetSocket;
class OpenFile;
class Socket;
class UnixSocket;

/// Holds the names and ports of the guests' sockets, like a network namespace of Linux that has only the
/// loopback device. No socket of the host stands behind any of them. It must outlive every socket.
class Network {
public:
    /// A Unix socket is found by its file, or by its type and its abstract name.
    using UnixName = std::variant<FileId, std::pair<int, std::string>>;

    struct Ports {
        /// The key is a port and the inode number of a socket on it.
        using Table = std::map<std::pair<u16, u64>, InetSocket*>;

        Table bound;
        /// Listening sockets are listed here too, so that a connect need not look at the accepted ones.
        Table listening;
        u16 last_ephemeral = 0;
    };

    Network() = default;
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    ~Network();

    /// Returns the inode number for a new socket or pipe. Models Linux's `get_next_ino`.
    u64 next_inode() { return ++last_inode_; }

    /// Counts the files that SCM_RIGHTS has sent and that have not been received.
    u64 files_in_flight() const { return files_in_flight_; }
    void begin_flight(const std::vector<std::shared_ptr<OpenFile>>& files);
    void end_flight(std::vector<std::shared_ptr<OpenFile>> files);
    /// Closes the sockets that only each other's queues keep open. Models Linux's `unix_gc`.
    void collect_garbage();

    std::map<UnixName, UnixSocket*> unix_names;
    u32 last_autobind = 0;
    Ports tcp;
    Ports udp;

private:
    struct Flight {
        Socket* socket = nullptr;
        long references = 0;
    };

    void close_pending_files();

    u64 last_inode_ = 0;
    u64 files_in_flight_ = 0;
    /// The key is the socket's inode number.
    std::map<u64, Flight> sockets_in_flight_;
    /// Closing a socket closes those in its queue. They wait here, so that a long chain needs no deep stack.
    std::vector<std::shared_ptr<OpenFile>> to_close_;
    bool is_closing_ = false;
};

}  // namespace pmusim::process
