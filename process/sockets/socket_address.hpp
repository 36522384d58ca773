#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include <sys/socket.h>

#include "base/bits.hpp"
#include "process/files/file_id.hpp"

namespace pmusim::process {

/// Holds an IPv6 address in network order. An IPv4 address is kept in its mapped form, ::ffff:a.b.c.d.
struct IpAddress {
    using Ipv4 = std::array<u8, 4>;
    static constexpr unsigned ipv4_offset = 12;

    static constexpr IpAddress of_ipv4(Ipv4 parts) {
        return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, parts[0], parts[1], parts[2], parts[3]}};
    }
    static constexpr IpAddress any(bool ipv4) { return ipv4 ? of_ipv4({}) : IpAddress{}; }
    static constexpr IpAddress loopback(bool ipv4) {
        return ipv4 ? of_ipv4({127, 0, 0, 1}) : IpAddress{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
    }

    bool is_ipv4() const {
        return std::equal(bytes.begin(), bytes.begin() + ipv4_offset, any(true).bytes.begin());
    }
    bool is_any() const { return *this == any(is_ipv4()); }
    bool is_loopback() const { return is_ipv4() ? bytes[ipv4_offset] == 127 : *this == loopback(false); }
    bool operator==(const IpAddress&) const = default;

    std::array<u8, 16> bytes{};
};

struct SocketAddress {
    int family = AF_UNSPEC;
    /// This is a Unix socket's path, or its abstract name with the leading zero byte. It is empty if the
    /// socket has no name.
    std::string name;
    /// This is the file that the path led to, once the path has been looked up.
    std::optional<FileId> file;
    IpAddress ip;
    u16 port = 0;

    bool is_path() const { return !name.empty() && name.front() != '\0'; }
};

}  // namespace pmusim::process
