// This file has the calls that create, name and connect sockets.

#include <algorithm>
#include <array>
#include <string_view>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/paths.hpp"
#include "process/calls/socket_arguments.hpp"
#include "process/calls/socket_options.hpp"
#include "process/sockets/inet_sockets.hpp"
#include "process/sockets/unix_socket.hpp"

namespace pmusim::process::calls {
namespace {

constexpr u64 type_mask = 0xf;

/// Converts SOCK_NONBLOCK and SOCK_CLOEXEC, which have the same values as the flags of open.
int creation_flags(const Call& call, u64 guest_flags) {
    const int flags = call.conventions().open_flags.to_host(guest_flags);
    require((flags & ~(O_NONBLOCK | O_CLOEXEC)) == 0, EINVAL);
    return flags;
}

int install(const Call& call, const std::shared_ptr<Socket>& socket, int flags) {
    socket->set_flags(flags);
    return call.process().files.add({socket, (flags & O_CLOEXEC) != 0});
}

/// Makes the socket that the first three arguments describe.
std::shared_ptr<Socket> make_socket(const Call& call) {
    const int family = call.integer(0);
    const int type = call.conventions().sockets.types.to_host(static_cast<int>(call[1] & type_mask));
    const int protocol = call.integer(2);
    require(family >= 0 && family < AF_MAX, EAFNOSUPPORT);
    require(type <= SOCK_PACKET, EINVAL);
    Network& network = call.globals.network;
    if (family == AF_UNIX) {
        require(protocol == 0 || protocol == PF_UNIX, EPROTONOSUPPORT);
        require(type == SOCK_STREAM || type == SOCK_DGRAM || type == SOCK_RAW || type == SOCK_SEQPACKET,
                ESOCKTNOSUPPORT);
        return std::make_shared<UnixSocket>(network, type == SOCK_RAW ? SOCK_DGRAM : type);
    }
    require(family == AF_INET || family == AF_INET6, EAFNOSUPPORT);
    require(protocol >= 0 && protocol < IPPROTO_MAX, EINVAL);
    require(type != SOCK_RAW, protocol == 0 ? EPROTONOSUPPORT : EPERM);
    require(type == SOCK_STREAM || type == SOCK_DGRAM, ESOCKTNOSUPPORT);
    require(protocol == 0 || protocol == (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP), EPROTONOSUPPORT);
    if (type == SOCK_STREAM) {
        return std::make_shared<TcpSocket>(network, family);
    }
    return std::make_shared<UdpSocket>(network, family);
}

/// Creates the file of a Unix socket. It is only a name: no host process can connect through it.
void bind_to_path(Call& call, UnixSocket& socket, SocketAddress address) {
    const PathArgument name{AT_FDCWD, address.name, false};
    struct stat status{};
    require(::lstat(path_to_look_at(locate(call, name)).c_str(), &status) != 0, EADDRINUSE);
    require(socket.local_address().name.empty(), EINVAL);
    const std::string path = make_node(call, name, S_IFSOCK | ACCESSPERMS);
    HostDescriptor file(host_result(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)));
    host_result(::fstat(file.number(), &status));
    address.file = id_of(status);
    socket.bind(address);
    socket.keep_file(std::move(file));
}

Result socket(Call& call) {
    const int flags = creation_flags(call, call[1] & ~type_mask);
    const std::shared_ptr<Socket> made = make_socket(call);
    charge_socket_work(call, made->kind(), SocketWork::create);
    return install(call, made, flags);
}

Result socketpair(Call& call) {
    const int flags = creation_flags(call, call[1] & ~type_mask);
    require(call.memory.prepare(call[3], 2 * sizeof(i32), Access::write) == 2 * sizeof(i32), EFAULT);
    const std::array ends = {make_socket(call), make_socket(call)};
    require(ends[0]->kind().family == AF_UNIX, EOPNOTSUPP);
    UnixSocket::join(static_cast<UnixSocket&>(*ends[0]), static_cast<UnixSocket&>(*ends[1]),
                     credentials_of(call));
    for (const std::shared_ptr<Socket>& end : ends) {
        charge_socket_work(call, end->kind(), SocketWork::create);
    }
    require(call.process().files.room() >= ends.size(), EMFILE);
    StructWriter writer = call.writer();
    for (const std::shared_ptr<Socket>& end : ends) {
        writer.integer(sizeof(i32), install(call, end, flags));
    }
    writer.store(call[3]);
    return 0;
}

Result bind(Call& call) {
    Socket& socket = socket_argument(call);
    call.cpu.run(Routine::file_io);
    const SocketAddress address = read_address(call, socket, call[1], call.integer(2), AddressUse::bind);
    if (address.is_path()) {
        call.cpu.run(Routine::path_lookup);
        bind_to_path(call, static_cast<UnixSocket&>(socket), address);
    } else {
        socket.bind(address);
    }
    return 0;
}

Result listen(Call& call) {
    Socket& socket = socket_argument(call);
    call.cpu.run(Routine::file_io);
    socket.listen(std::min(static_cast<u32>(call[1]), longest_backlog), credentials_of(call));
    return 0;
}

Result connect(Call& call) {
    Socket& socket = socket_argument(call);
    charge_socket_work(call, socket.kind(), SocketWork::connect);
    const SocketPatience patience(call, socket, socket.options.send_timeout);
    if (socket.connect(read_address(call, socket, call[1], call.integer(2), AddressUse::connect),
                       credentials_of(call))) {
        return 0;
    }
    require(patience.may_wait(), socket.kind().family == AF_UNIX ? EAGAIN : EINPROGRESS);
    call.wait_on(socket.waiters_for(POLLOUT));
    return patience.block(call);
}

Result accept4(Call& call) {
    Socket& listener = socket_argument(call);
    const int flags = creation_flags(call, call[3]);
    charge_socket_work(call, listener.kind(), SocketWork::accept);
    const SocketPatience patience(call, listener, listener.options.receive_timeout);
    require(call.process().files.room() != 0, EMFILE);
    const std::shared_ptr<Socket> connection = listener.accept();
    if (!connection) {
        require(patience.may_wait(), EAGAIN);
        call.wait_on(listener.waiters_for(POLLIN));
        return patience.block(call);
    }
    if (call[1] != 0) {
        const SocketAddress peer = connection->peer_address();
        store_address(call, &peer, call[1], call[2]);
    }
    return install(call, connection, flags);
}

Result accept(Call& call) {
    call.arguments[3] = 0;
    return accept4(call);
}

Result getsockname(Call& call) {
    store_address(call, &socket_argument(call).local_address(), call[1], call[2]);
    return 0;
}

Result getpeername(Call& call) {
    const Socket& socket = socket_argument(call);
    require(socket.is_connected(), ENOTCONN);
    const SocketAddress peer = socket.peer_address();
    store_address(call, &peer, call[1], call[2]);
    return 0;
}

Result shutdown(Call& call) {
    Socket& socket = socket_argument(call);
    const int how = call.integer(1);
    require(how == SHUT_RD || how == SHUT_WR || how == SHUT_RDWR, EINVAL);
    charge_socket_work(call, socket.kind(), SocketWork::send);
    socket.shut_down(how != SHUT_WR, how != SHUT_RD);
    return 0;
}

Result socketcall(Call& call) {
    struct Operation {
        std::string_view name;
        unsigned argument_count;
    };
    // The operations are numbered from 1.
    constexpr auto operations = std::to_array<Operation>(
        {{"socket", 3},      {"bind", 3},        {"connect", 3},    {"listen", 2},     {"accept", 3},
         {"getsockname", 3}, {"getpeername", 3}, {"socketpair", 4}, {"send", 4},       {"recv", 4},
         {"sendto", 6},      {"recvfrom", 6},    {"shutdown", 2},   {"setsockopt", 5}, {"getsockopt", 5},
         {"sendmsg", 3},     {"recvmsg", 3},     {"accept4", 4},    {"recvmmsg", 5},   {"sendmmsg", 4}});
    require(call[0] >= 1 && call[0] <= operations.size(), EINVAL);
    const Operation& operation = operations[call[0] - 1];
    StructReader list = call.reader(1);
    call.arguments = {};
    for (unsigned index = 0; index < operation.argument_count; ++index) {
        call.arguments[index] = list.word();
    }
    const std::span<const SystemCall> own = socket_calls().every_port;
    const auto row = std::ranges::find(own, operation.name, &SystemCall::name);
    return row != own.end()
               ? row->handler(call)
               : std::ranges::find(socket_message_calls().every_port, operation.name, &SystemCall::name)
                     ->handler(call);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"accept", accept},
    {"accept4", accept4},
    {"bind", bind},
    {"connect", connect},
    {"getpeername", getpeername},
    {"getsockname", getsockname},
    {"getsockopt", calls::getsockopt},
    {"listen", listen},
    {"setsockopt", calls::setsockopt},
    {"shutdown", shutdown},
    {"socket", socket},
    {"socketcall", socketcall},
    {"socketpair", socketpair},
});

}  // namespace

CallRows socket_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
