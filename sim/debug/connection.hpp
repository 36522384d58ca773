#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/bits.hpp"
#include "host/host_descriptor.hpp"

namespace pmusim::debug {

/// A Timeout is how long a call may wait. A signal also ends the wait.
using Timeout = std::chrono::milliseconds;

/// Owns a TCP connection to gdb.
class Connection {
public:
    explicit Connection(HostDescriptor socket) : socket_(std::move(socket)) {}

    /// Returns the bytes that have arrived, which may be an empty string. Returns nullopt once gdb has
    /// disconnected.
    std::optional<std::string> receive(Timeout timeout) const;
    /// A failure to send is reported by the next receive().
    void send(std::string_view bytes) const;

private:
    HostDescriptor socket_;
};

/// Listens on a port of the loopback interface, which other machines cannot reach.
class Listener {
public:
    /// Port 0 takes any free port. Throws if the port cannot be bound.
    explicit Listener(u16 port);

    /// Returns the address in the form that gdb's `target remote` takes.
    std::string address() const;
    std::optional<Connection> accept(Timeout timeout) const;

private:
    HostDescriptor socket_;
    u16 port_ = 0;
};

}  // namespace pmusim::debug
