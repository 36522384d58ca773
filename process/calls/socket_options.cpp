#include "process/calls/socket_options.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>
#include <utility>

#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "process/calls/socket_arguments.hpp"
#include "process/sockets/inet_sockets.hpp"
#include "process/tasks/io_signals.hpp"

namespace pmusim::process::calls {
namespace {

/// A name is a level and an option, in the host's numbering.
using OptionName = std::pair<int, int>;

/// Describes an option that is an int which can be set and read back.
struct PlainOption {
    OptionName name;
    /// The member is null if the option has no effect.
    int SocketOptions::* member = nullptr;
    int initial = 0;
    int lowest = 0;
    /// An option whose highest value is 1 is a flag, and takes any value but 0 as true.
    int highest = 1;
};

constexpr auto plain_options = std::to_array<PlainOption>({
    {{SOL_SOCKET, SO_REUSEADDR}, &SocketOptions::reuse_address},
    {{SOL_SOCKET, SO_REUSEPORT}, &SocketOptions::reuse_port},
    {{SOL_SOCKET, SO_PASSCRED}, &SocketOptions::pass_credentials},
    {{SOL_SOCKET, SO_OOBINLINE}, &SocketOptions::urgent_inline},
    {{SOL_SOCKET, SO_KEEPALIVE}},
    {{SOL_SOCKET, SO_BROADCAST}},
    {{SOL_SOCKET, SO_DONTROUTE}},
    {{SOL_SOCKET, SO_DEBUG}},
    {{SOL_SOCKET, SO_NO_CHECK}},
    {{SOL_SOCKET, SO_PRIORITY}, nullptr, 0, 0, 6},
    {{IPPROTO_IP, IP_TOS}, nullptr, 0, 0, 255},
    {{IPPROTO_IP, IP_TTL}, nullptr, 64, 1, 255},
    {{IPPROTO_IP, IP_MTU_DISCOVER}, nullptr, IP_PMTUDISC_WANT, 0, IP_PMTUDISC_OMIT},
    {{IPPROTO_IP, IP_MULTICAST_TTL}, nullptr, 1, 0, 255},
    {{IPPROTO_IP, IP_MULTICAST_LOOP}, nullptr, 1},
    // glibc's resolver gives up at once unless it can set these two.
    {{IPPROTO_IP, IP_RECVERR}},
    {{IPPROTO_IPV6, IPV6_RECVERR}},
    {{IPPROTO_IPV6, IPV6_V6ONLY}, &SocketOptions::ipv6_only},
    {{IPPROTO_IPV6, IPV6_UNICAST_HOPS}, nullptr, 64, -1, 255},
    {{IPPROTO_IPV6, IPV6_TCLASS}, nullptr, 0, -1, 255},
    {{IPPROTO_TCP, TCP_NODELAY}},
    {{IPPROTO_TCP, TCP_CORK}, &SocketOptions::cork},
    {{IPPROTO_TCP, TCP_QUICKACK}, nullptr, 1},
    {{IPPROTO_TCP, TCP_MAXSEG}, nullptr, 536, 0, 32767},
    {{IPPROTO_TCP, TCP_KEEPIDLE}, nullptr, 7200, 1, 32767},
    {{IPPROTO_TCP, TCP_KEEPINTVL}, nullptr, 75, 1, 32767},
    {{IPPROTO_TCP, TCP_KEEPCNT}, nullptr, 9, 1, 127},
    {{IPPROTO_TCP, TCP_SYNCNT}, nullptr, 6, 1, 127},
    {{IPPROTO_TCP, TCP_LINGER2}, nullptr, 60, -1, INT_MAX},
    {{IPPROTO_TCP, TCP_DEFER_ACCEPT}, nullptr, 0, INT_MIN, INT_MAX},
    {{IPPROTO_TCP, TCP_USER_TIMEOUT}, nullptr, 0, 0, INT_MAX},
    {{IPPROTO_TCP, TCP_FASTOPEN}, nullptr, 0, 0, INT_MAX},
    {{IPPROTO_TCP, TCP_NOTSENT_LOWAT}, nullptr, 0, INT_MIN, INT_MAX},
});

// These timeouts have 64-bit members on every port.
constexpr int wide_receive_timeout = 66;
constexpr int wide_send_timeout = 67;
constexpr u64 microsecond = static_cast<u64>(TimeUnit::microsecond);

OptionName option_name(const Call& call) {
    const SocketConventions& sockets = call.conventions().sockets;
    if (call.integer(1) == sockets.level) {
        return {SOL_SOCKET, sockets.options.to_host(call.integer(2))};
    }
    return {call.integer(1) == SOL_SOCKET ? -1 : call.integer(1), call.integer(2)};
}

bool has_level(const Socket::Kind& kind, int level) {
    return level == SOL_SOCKET ||
           (kind.family != AF_UNIX && (level == IPPROTO_IP || level == kind.protocol)) ||
           (kind.family == AF_INET6 && level == IPPROTO_IPV6);
}

const PlainOption& find_plain_option(OptionName name) {
    const auto* option = std::ranges::find(plain_options, name, &PlainOption::name);
    require(option != plain_options.end(), ENOPROTOOPT);
    return *option;
}

int& value_of(Socket& socket, const PlainOption& option) {
    return option.member != nullptr
               ? socket.options.*option.member
               : socket.options.others.try_emplace(option.name, option.initial).first->second;
}

/// Returns the timeout that an option of SOL_SOCKET names, or null if it names none.
Nanoseconds* timeout_of(Socket& socket, int option) {
    if (option == SO_RCVTIMEO || option == wide_receive_timeout) {
        return &socket.options.receive_timeout;
    }
    return option == SO_SNDTIMEO || option == wide_send_timeout ? &socket.options.send_timeout : nullptr;
}

unsigned timeout_member_size(const Call& call, int option) {
    return option >= wide_receive_timeout ? sizeof(i64) : call.word_size();
}

Nanoseconds read_timeout(Call& call, int option) {
    const unsigned size = timeout_member_size(call, option);
    require(static_cast<u32>(call[4]) >= 2 * size, EINVAL);
    StructReader reader = call.reader(3);
    const i64 seconds = reader.signed_integer(size);
    const u64 fraction = reader.integer(size) & low_mask(8 * call.word_size());
    require(fraction < nanoseconds_per_second / microsecond, EDOM);
    if (seconds == 0 && fraction == 0) {
        return never;
    }
    return seconds < 0 ? 0 : time_after(scale(seconds, nanoseconds_per_second, 1), fraction * microsecond);
}

/// Linux doubles the size that is asked for, to allow for its own overhead.
int buffer_size(int wanted, int least) {
    return std::max<int>(2 * std::min<u32>(wanted, default_socket_buffer), least);
}

/// Sets an option of SOL_SOCKET that needs code of its own. Returns false for any other.
bool set_special_option(Call& call, Socket& socket, int option, int value) {
    constexpr int least_send_buffer = 4608;
    constexpr int least_receive_buffer = 2304;
    SocketOptions& options = socket.options;
    if (Nanoseconds* timeout = timeout_of(socket, option)) {
        *timeout = read_timeout(call, option);
        return true;
    }
    switch (option) {
    case SO_SNDBUF:
        options.send_buffer = buffer_size(value, least_send_buffer);
        options.is_send_buffer_set = true;
        break;
    case SO_RCVBUF:
        options.receive_buffer = buffer_size(value, least_receive_buffer);
        break;
    case SO_SNDBUFFORCE:
    case SO_RCVBUFFORCE:
        throw SystemCallError(EPERM);
    case SO_RCVLOWAT:
        options.receive_low_water = static_cast<int>(std::clamp<u32>(value, 1, options.receive_buffer / 2));
        break;
    case SO_LINGER:
        require(static_cast<u32>(call[4]) >= sizeof(linger), EINVAL);
        options.lingers = value != 0 ? 1 : 0;
        if (value != 0) {
            options.linger_seconds =
                static_cast<int>(StructReader(call.memory, call[3] + sizeof(i32)).integer(sizeof(i32)));
        }
        break;
    default:
        return false;
    }
    socket.wake_waiters();
    return true;
}

std::optional<int> special_integer(Socket& socket, const Call& call, int option) {
    switch (option) {
    case SO_TYPE:
        return call.conventions().sockets.types.to_guest(socket.kind().type);
    case SO_DOMAIN:
        return socket.kind().family;
    case SO_PROTOCOL:
        return socket.kind().protocol;
    case SO_ERROR:
        return call.conventions().errors.to_guest(socket.take_error());
    case SO_ACCEPTCONN:
        return socket.is_listening() ? 1 : 0;
    case SO_SNDBUF:
        return socket.options.send_buffer;
    case SO_RCVBUF:
        return socket.options.receive_buffer;
    case SO_SNDLOWAT:
        return 1;
    case SO_RCVLOWAT:
        return socket.options.receive_low_water;
    default:
        return std::nullopt;
    }
}

void write_option(Call& call, Socket& socket, OptionName name, StructWriter& writer) {
    const auto [level, option] = name;
    if (const Nanoseconds* timeout = level == SOL_SOCKET ? timeout_of(socket, option) : nullptr) {
        const Nanoseconds time = *timeout == never ? 0 : *timeout;
        writer.integer(timeout_member_size(call, option), time / nanoseconds_per_second);
        writer.integer(timeout_member_size(call, option), time % nanoseconds_per_second / microsecond);
    } else if (name == OptionName(SOL_SOCKET, SO_LINGER)) {
        writer.integer(sizeof(i32), socket.options.lingers)
            .integer(sizeof(i32), socket.options.linger_seconds);
    } else if (name == OptionName(SOL_SOCKET, SO_PEERCRED)) {
        const Credentials& peer = socket.peer_credentials();
        writer.integer(sizeof(u32), peer.pid).integer(sizeof(u32), peer.uid).integer(sizeof(u32), peer.gid);
    } else if (name == OptionName(IPPROTO_TCP, TCP_INFO)) {
        writer.integer(sizeof(u8), static_cast<TcpSocket&>(socket).state_number()).pad_to(sizeof(tcp_info));
    } else {
        const std::optional<int> value =
            level == SOL_SOCKET ? special_integer(socket, call, option) : std::nullopt;
        writer.integer(sizeof(i32), value ? *value : value_of(socket, find_plain_option(name)));
    }
}

/// Answers a request about a network device, of which there is only "lo".
Result describe_device(Call& call, int request) {
    constexpr std::string_view loopback = "lo";
    constexpr int loopback_index = 1;
    constexpr int loopback_mtu = 65536;
    const u64 value_address = call[2] + IFNAMSIZ;
    StructWriter writer = call.writer();
    if (request == SIOCGIFNAME) {
        require(StructReader(call.memory, value_address).integer(sizeof(i32)) == loopback_index, ENODEV);
        writer.text(loopback).store(call[2]);
        return 0;
    }
    require(call.memory.read_string(call[2], IFNAMSIZ, ENODEV) == loopback, ENODEV);
    if (request == SIOCGIFFLAGS) {
        writer.integer(sizeof(i16), IFF_UP | IFF_LOOPBACK | IFF_RUNNING);
    } else {
        writer.integer(sizeof(i32), request == SIOCGIFMTU ? loopback_mtu : loopback_index);
    }
    writer.store(value_address);
    return 0;
}

}  // namespace

Result setsockopt(Call& call) {
    Socket& socket = socket_argument(call);
    const OptionName name = option_name(call);
    require(call.integer(4) >= 0, EINVAL);
    require(has_level(socket.kind(), name.first), socket.kind().family == AF_UNIX ? EOPNOTSUPP : ENOPROTOOPT);
    const bool is_byte = name.first == IPPROTO_IP && call.integer(4) == 1;
    require(is_byte || static_cast<u32>(call[4]) >= sizeof(i32), EINVAL);
    const auto value = static_cast<int>(call.reader(3).integer(is_byte ? sizeof(u8) : sizeof(i32)));
    if (name.first == SOL_SOCKET && set_special_option(call, socket, name.second, value)) {
        return 0;
    }
    const PlainOption& option = find_plain_option(name);
    const int wanted = option.highest == 1 && value != 0 ? 1 : value;
    require(wanted >= option.lowest && wanted <= option.highest, EINVAL);
    require(option.member != &SocketOptions::ipv6_only || socket.local_address().port == 0, EINVAL);
    value_of(socket, option) = wanted;
    if (name == OptionName(IPPROTO_TCP, wanted != 0 ? TCP_NODELAY : TCP_CORK)) {
        socket.push();
    }
    return 0;
}

Result getsockopt(Call& call) {
    Socket& socket = socket_argument(call);
    const OptionName name = option_name(call);
    require(has_level(socket.kind(), name.first),
            socket.kind().family == AF_INET6 ? ENOPROTOOPT : EOPNOTSUPP);
    const i64 room = call.reader(4).signed_integer(sizeof(i32));
    require(room >= 0, EINVAL);
    StructWriter writer = call.writer();
    write_option(call, socket, name, writer);
    writer.pad_to(std::min<u64>(writer.size(), room)).store(call[3]);
    call.writer().integer(sizeof(i32), writer.size()).store(call[4]);
    return 0;
}

Result control_socket(Call& call, Socket& socket, int request) {
    const auto store = [&](u64 value) {
        call.writer().integer(sizeof(i32), value).store(call[2]);
        return 0;
    };
    switch (request) {
    case SIOCOUTQ:
        require(!socket.is_listening() || socket.kind().family == AF_UNIX, EINVAL);
        return store(socket.unsent_bytes());
    case SIOCATMARK:
        require(socket.kind().protocol != IPPROTO_UDP, ENOTTY);
        return store(socket.is_at_urgent_mark() ? 1 : 0);
    case FIOSETOWN:
    case SIOCSPGRP:
        set_owner(call, socket, static_cast<int>(call.reader(2).integer(sizeof(i32))));
        return 0;
    case FIOGETOWN:
    case SIOCGPGRP:
        return store(owner_of(socket));
    case SIOCGIFNAME:
    case SIOCGIFINDEX:
    case SIOCGIFFLAGS:
    case SIOCGIFMTU:
        return describe_device(call, request);
    default:
        throw SystemCallError(ENOTTY);
    }
}

}  // namespace pmusim::process::calls
