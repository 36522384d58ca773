#include "process/calls/socket_arguments.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/un.h>
#include <unistd.h>

#include "process/calls/descriptors.hpp"
#include "process/calls/paths.hpp"

namespace pmusim::process::calls {
namespace {

struct SocketCosts {
    int protocol;
    /// The index is a SocketWork.
    std::array<u8, 5> file_operations;
};

/// Each cost is a multiple of Routine::file_io, which is what one read or write of a pipe costs. The
/// multiples are assumed. A sender pays for the whole way through the loopback device, as it does in Linux.
constexpr auto socket_costs = std::to_array<SocketCosts>({
    {0, {4, 8, 5, 2, 2}},
    {IPPROTO_UDP, {4, 3, 1, 7, 2}},
    {IPPROTO_TCP, {5, 30, 6, 12, 3}},
});

constexpr u64 family_size = sizeof(sa_family_t);

void look_up(Call& call, SocketAddress& address) {
    const ResolvedPath place = locate(call, {AT_FDCWD, address.name});
    require(!place.node && !place.file, ECONNREFUSED);
    const std::string path = path_to_look_at(place);
    struct stat status{};
    host_result(::lstat(path.c_str(), &status));
    host_result(::access(path.c_str(), W_OK));
    address.file = id_of(status);
}

SocketAddress unix_address(Call& call, int family, std::span<const u8> rest, AddressUse use) {
    require(family == AF_UNIX && rest.size() <= sizeof(sockaddr_un::sun_path), EINVAL);
    require(!rest.empty() || use == AddressUse::bind, EINVAL);
    const bool is_abstract = !rest.empty() && rest.front() == 0;
    SocketAddress address{AF_UNIX, {rest.begin(), is_abstract ? rest.end() : std::ranges::find(rest, 0)}};
    if (address.is_path() && use != AddressUse::bind) {
        look_up(call, address);
    }
    return address;
}

SocketAddress inet_address(const Socket& socket, int family, std::span<const u8> bytes, AddressUse use) {
    const bool may_be_ipv4 =
        socket.kind().family == AF_INET || (!socket.is_stream() && use != AddressUse::bind);
    const bool is_ipv4 = may_be_ipv4 && (socket.kind().family == AF_INET || family == AF_INET);
    require(bytes.size() >= (is_ipv4 ? sizeof(sockaddr_in) : offsetof(sockaddr_in6, sin6_scope_id)), EINVAL);
    const std::span port = bytes.subspan(offsetof(sockaddr_in, sin_port));
    SocketAddress address{.family = socket.kind().family, .port = static_cast<u16>(port[0] << 8 | port[1])};
    if (is_ipv4) {
        const std::span ip = bytes.subspan(offsetof(sockaddr_in, sin_addr));
        address.ip = IpAddress::of_ipv4({ip[0], ip[1], ip[2], ip[3]});
    } else {
        std::copy_n(&bytes[offsetof(sockaddr_in6, sin6_addr)], address.ip.bytes.size(),
                    address.ip.bytes.begin());
    }
    // Old programs leave the family out, and Linux lets them.
    const bool is_excused =
        is_ipv4 && family == AF_UNSPEC && (use == AddressUse::send || address.ip.is_any());
    require(family == (is_ipv4 ? AF_INET : AF_INET6) || is_excused, EAFNOSUPPORT);
    return address;
}

std::vector<u8> encode(const Call& call, const SocketAddress& address) {
    std::vector<u8> bytes = StructWriter(call.memory.model()).integer(family_size, address.family).bytes();
    const auto append = [&](const auto& range) { bytes.insert(bytes.end(), range.begin(), range.end()); };
    if (address.family == AF_UNIX) {
        append(address.name);
        bytes.resize(bytes.size() + (address.is_path() ? 1 : 0));
        return bytes;
    }
    append(std::array{static_cast<u8>(address.port >> 8), static_cast<u8>(address.port)});
    if (address.family == AF_INET) {
        append(std::span(address.ip.bytes).subspan(IpAddress::ipv4_offset));
        bytes.resize(sizeof(sockaddr_in));
    } else {
        bytes.resize(offsetof(sockaddr_in6, sin6_addr));
        append(address.ip.bytes);
        bytes.resize(sizeof(sockaddr_in6));
    }
    return bytes;
}

}  // namespace

Socket& socket_argument(Call& call) {
    if (!call.state) {
        const auto wait = std::make_shared<SocketWait>();
        const std::shared_ptr<OpenFile>& file = call.process().files.at(call.integer(0)).file;
        wait->socket = std::dynamic_pointer_cast<Socket>(file);
        if (!wait->socket) {
            throw SystemCallError((file->flags() & O_PATH) != 0 ? EBADF : ENOTSOCK);
        }
        call.state = wait;
    }
    return *static_cast<SocketWait&>(*call.state).socket;
}

Credentials credentials_of(const Call& call) {
    // A guest cannot change its ids, so the host is asked only once.
    static const Credentials user{.uid = geteuid(), .gid = getegid()};
    return {call.task.id.pid, user.uid, user.gid};
}

void charge_socket_work(Call& call, const Socket::Kind& kind, SocketWork work) {
    const SocketCosts& costs = *std::ranges::find(socket_costs, kind.protocol, &SocketCosts::protocol);
    call.cpu.run(Routine::file_io, costs.file_operations[static_cast<unsigned>(work)]);
}

SocketPatience::SocketPatience(Call& call, const Socket& socket, Nanoseconds timeout, int message_flags)
    : never_waits_((socket.flags() & O_NONBLOCK) != 0 || (message_flags & MSG_DONTWAIT) != 0),
      deadline_(never_waits_ || timeout == never ? never : call.deadline_after(timeout)),
      has_expired_(deadline_ != never && call.has_passed(deadline_)) {}

SocketAddress read_address(Call& call, const Socket& socket, u64 address, int length, AddressUse use) {
    require(length >= 0 && static_cast<u64>(length) <= sizeof(sockaddr_storage), EINVAL);
    std::vector<u8> bytes(length);
    call.memory.read(address, bytes);
    require(bytes.size() >= family_size, EINVAL);
    const int family = call.memory.model().byte_order == std::endian::big ? bytes[0] << 8 | bytes[1]
                                                                          : bytes[1] << 8 | bytes[0];
    const Socket::Kind& kind = socket.kind();
    if (family == AF_UNSPEC && use == AddressUse::connect &&
        (kind.family != AF_UNIX || kind.type == SOCK_DGRAM)) {
        return {};
    }
    return kind.family == AF_UNIX ? unix_address(call, family, std::span(bytes).subspan(family_size), use)
                                  : inet_address(socket, family, bytes, use);
}

void store_address(Call& call, const SocketAddress* value, u64 address, u64 length_address) {
    const i64 room = StructReader(call.memory, length_address).signed_integer(sizeof(i32));
    require(room >= 0, EINVAL);
    const std::vector<u8> bytes = value != nullptr ? encode(call, *value) : std::vector<u8>();
    call.memory.write(address, std::span(bytes).first(std::min<u64>(room, bytes.size())));
    call.writer().integer(sizeof(i32), bytes.size()).store(length_address);
}

}  // namespace pmusim::process::calls
