#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/bits.hpp"
#include "host/host_descriptor.hpp"

namespace pmusim::debug {

/// How long a call may wait. A signal ends the wait too.
using Patience = std::chrono::milliseconds;

/// A TCP connection to gdb.
class Connection {
public:
    explicit Connection(HostDescriptor socket) : socket_(std::move(socket)) {}

    /// What has arrived, which may be nothing. None once the other side has gone.
    std::optional<std::string> receive(Patience patience) const;
    /// A failure shows at the next receive().
    void send(std::string_view bytes) const;

private:
    HostDescriptor socket_;
};

/// A port of the loopback interface, which other machines cannot reach.
class Listener {
public:
    /// 0 takes any free port. Throws if the port cannot be had.
    explicit Listener(u16 port);

    /// As gdb's `target remote` takes it.
    std::string address() const;
    std::optional<Connection> accept(Patience patience) const;

private:
    HostDescriptor socket_;
    u16 port_ = 0;
};

}  // namespace pmusim::debug
