#include "sim/debug/connection.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.hpp"

namespace pmusim::debug {
namespace {

bool becomes_readable(const HostDescriptor& socket, Timeout timeout) {
    pollfd question{.fd = socket.number(), .events = POLLIN};
    return poll(&question, 1, static_cast<int>(timeout.count())) > 0;
}

void switch_on(const HostDescriptor& socket, int level, int option) {
    constexpr int on = 1;
    setsockopt(socket.number(), level, option, &on, sizeof on);
}

}  // namespace

std::optional<std::string> Connection::receive(Timeout timeout) const {
    if (!becomes_readable(socket_, timeout)) {
        return "";
    }
    // A few bytes of requests can produce long replies, so little is read at a time.
    constexpr std::size_t most_bytes = 1024;
    std::array<char, most_bytes> bytes{};
    const ssize_t count = recv(socket_.number(), bytes.data(), bytes.size(), 0);
    return count > 0 ? std::optional(std::string(bytes.data(), count)) : std::nullopt;
}

// The send blocks until everything is sent, unless the connection breaks or a signal ends the run.
void Connection::send(std::string_view bytes) const {
    if (!bytes.empty() &&
        ::send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
        shutdown(socket_.number(), SHUT_RDWR);
    }
}

Listener::Listener(u16 port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const address = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    switch_on(socket_, SOL_SOCKET, SO_REUSEADDR);
    if (bind(socket_.number(), address, size) != 0 || listen(socket_.number(), SOMAXCONN) != 0 ||
        getsockname(socket_.number(), address, &size) != 0) {
        throw Error("cannot listen for gdb on port {}: {}; give --gdb another port, or 0 for any free one",
                    port, std::strerror(errno));
    }
    port_ = ntohs(place.sin_port);
}

std::string Listener::address() const {
    return fmt::format("127.0.0.1:{}", port_);
}

std::optional<Connection> Listener::accept(Timeout timeout) const {
    if (!becomes_readable(socket_, timeout)) {
        return std::nullopt;
    }
    HostDescriptor accepted(accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!accepted.is_open()) {
        if (errno == EMFILE || errno == ENFILE) {
            throw Error("cannot accept gdb's connection: {}; raise 'ulimit -n'", std::strerror(errno));
        }
        return std::nullopt;
    }
    switch_on(accepted, IPPROTO_TCP, TCP_NODELAY);
    return Connection(std::move(accepted));
}

}  // namespace pmusim::debug
