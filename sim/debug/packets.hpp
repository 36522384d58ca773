#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bits.hpp"

// This file has the framing and the encodings of gdb's remote serial protocol.
namespace pmusim::debug {

/// A packet may have at most this many bytes between its `$` and its `#`.
inline constexpr u64 longest_packet = 0x4000;

/// Finds the messages in what gdb sends.
class PacketReader {
public:
    enum class Message : u8 { none, packet, damaged_packet, overlong_packet, retransmission, interrupt };

    /// Returns the message that the byte completes.
    Message add(char byte);
    const std::string& packet() const { return packet_; }

private:
    enum class Place : u8 { between_packets, body, checksum };

    Place place_ = Place::between_packets;
    std::string packet_;
    std::string checksum_;
};

std::string framed(std::string_view packet);
std::string to_hex(std::string_view bytes);
/// Escapes the bytes of binary data that have a meaning in the framing.
std::string escaped(std::string_view bytes);

/// This is thrown at a packet that is malformed, or that asks for something impossible.
struct BadPacket {};

/// Parses a packet from left to right. A function that does not find what it needs throws BadPacket.
class PacketFields {
public:
    explicit PacketFields(std::string_view packet) : rest_(packet) {}

    bool at_end() const { return rest_.empty(); }
    /// Skips the text if it comes next, and returns whether it did.
    bool accept(std::string_view text);
    void expect(std::string_view text);
    void expect_end() const;

    /// Parses a hexadecimal number.
    u64 number();
    // Each of these two consumes the rest of the packet.
    std::string hex_bytes();
    std::string escaped_bytes();

private:
    std::string_view rest_;
};

}  // namespace pmusim::debug
