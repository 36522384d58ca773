#pragma once

#include "sim/debug/packets.hpp"
#include "sim/debug/target.hpp"

namespace pmusim::debug {

/// Answers the packets that read a stopped target, or change its registers or memory. Each handler takes what
/// follows the packet's name and returns the reply. It throws BadPacket at a malformed packet.
class Inspector {
public:
    explicit Inspector(Target& target) : target_(target) {}

    /// Returns the selected thread, whose registers and memory the packets refer to.
    ThreadId thread() const { return thread_; }
    void select(ThreadId thread) { thread_ = thread; }
    /// Parses the ID of one of the target's threads. Returns nothing for 0 and -1, which mean any thread and
    /// all threads.
    std::optional<ThreadId> parse_thread(PacketFields& fields);

    std::string select_thread(PacketFields& fields);
    std::string current_thread(PacketFields& fields);
    std::string check_thread(PacketFields& fields);
    std::string list_threads(PacketFields& fields);
    std::string describe_thread(PacketFields& fields);

    std::string read_registers(PacketFields& fields);
    std::string write_registers(PacketFields& fields);
    std::string read_register(PacketFields& fields);
    std::string write_register(PacketFields& fields);

    std::string read_memory(PacketFields& fields);
    std::string write_hex_memory(PacketFields& fields);
    std::string write_binary_memory(PacketFields& fields);

    std::string read_description(PacketFields& fields);
    std::string read_auxiliary_vector(PacketFields& fields);
    std::string read_program_path(PacketFields& fields);

private:
    const DebugRegister& parse_register(PacketFields& fields) const;
    std::string write_memory(PacketFields& fields, std::string (PacketFields::*decode)());
    Target::Program program();

    Target& target_;
    ThreadId thread_ = 0;
};

}  // namespace pmusim::debug
