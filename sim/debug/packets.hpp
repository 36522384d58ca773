#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bits.hpp"

// The framing and the notation of gdb's remote protocol.
namespace pmusim::debug {

/// The most bytes between a packet's `$` and its `#`.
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
/// Binary data, with the bytes that framing uses spelled otherwise.
std::string escaped(std::string_view bytes);

/// Thrown at a packet that is malformed, or asks for the impossible.
struct BadPacket {};

/// Takes a packet apart from left to right. Whatever does not find what it needs throws BadPacket.
class PacketFields {
public:
    explicit PacketFields(std::string_view packet) : rest_(packet) {}

    bool at_end() const { return rest_.empty(); }
    /// Passes over the text, if it comes next.
    bool accept(std::string_view text);
    void expect(std::string_view text);
    void expect_end() const;

    /// In hexadecimal.
    u64 number();
    // Each of these takes all that is left.
    std::string hex_bytes();
    std::string escaped_bytes();

private:
    std::string_view rest_;
};

}  // namespace pmusim::debug
