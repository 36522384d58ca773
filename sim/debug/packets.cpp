#include "sim/debug/packets.hpp"

#include <charconv>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace pmusim::debug {
namespace {

constexpr char control_c = '\x03';
constexpr char escape = '}';
constexpr char escape_mask = 0x20;
constexpr std::string_view reserved_bytes = "$#}*";
constexpr int hexadecimal = 16;
constexpr std::size_t digits_per_byte = 2;

u8 checksum_of(std::string_view packet) {
    return std::accumulate(packet.begin(), packet.end(), 0U);
}

std::optional<u8> byte_of(std::string_view digits) {
    u8 value = 0;
    const char* end = std::from_chars(digits.begin(), digits.end(), value, hexadecimal).ptr;
    return digits.size() == digits_per_byte && end == digits.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

PacketReader::Message PacketReader::add(char byte) {
    if (byte == '$') {
        place_ = Place::body;
        packet_.clear();
        checksum_.clear();
        return Message::none;
    }
    switch (place_) {
    case Place::between_packets:
        if (byte == control_c) {
            return Message::interrupt;
        }
        return byte == '-' ? Message::retransmission : Message::none;
    case Place::body:
        if (byte == '#') {
            place_ = Place::checksum;
        } else if (packet_.size() <= longest_packet) {
            packet_ += byte;
        }
        return Message::none;
    case Place::checksum:
        checksum_ += byte;
        break;
    }
    if (checksum_.size() < digits_per_byte) {
        return Message::none;
    }
    place_ = Place::between_packets;
    if (packet_.size() > longest_packet) {
        return Message::overlong_packet;
    }
    return byte_of(checksum_) == checksum_of(packet_) ? Message::packet : Message::damaged_packet;
}

std::string framed(std::string_view packet) {
    return fmt::format("${}#{:02x}", packet, checksum_of(packet));
}

std::string to_hex(std::string_view bytes) {
    std::string digits;
    for (const char byte : bytes) {
        digits += fmt::format("{:02x}", static_cast<u8>(byte));
    }
    return digits;
}

std::string escaped(std::string_view bytes) {
    std::string spelled;
    for (const char byte : bytes) {
        if (reserved_bytes.find(byte) == std::string_view::npos) {
            spelled += byte;
        } else {
            spelled += {escape, static_cast<char>(byte ^ escape_mask)};
        }
    }
    return spelled;
}

bool PacketFields::accept(std::string_view text) {
    const bool found = rest_.starts_with(text);
    rest_.remove_prefix(found ? text.size() : 0);
    return found;
}

void PacketFields::expect(std::string_view text) {
    if (!accept(text)) {
        throw BadPacket();
    }
}

void PacketFields::expect_end() const {
    if (!at_end()) {
        throw BadPacket();
    }
}

u64 PacketFields::number() {
    u64 value = 0;
    const auto [end, failure] = std::from_chars(rest_.begin(), rest_.end(), value, hexadecimal);
    if (failure != std::errc()) {
        throw BadPacket();
    }
    rest_ = {end, rest_.end()};
    return value;
}

std::string PacketFields::hex_bytes() {
    std::string bytes;
    for (; !at_end(); rest_.remove_prefix(digits_per_byte)) {
        const std::optional<u8> byte = byte_of(rest_.substr(0, digits_per_byte));
        if (!byte) {
            throw BadPacket();
        }
        bytes += static_cast<char>(*byte);
    }
    return bytes;
}

std::string PacketFields::escaped_bytes() {
    std::string bytes;
    bool is_escaped = false;
    for (const char byte : std::exchange(rest_, {})) {
        if (std::exchange(is_escaped, false)) {
            bytes += static_cast<char>(byte ^ escape_mask);
        } else if (byte == escape) {
            is_escaped = true;
        } else {
            bytes += byte;
        }
    }
    if (is_escaped) {
        throw BadPacket();
    }
    return bytes;
}

}  // namespace pmusim::debug
