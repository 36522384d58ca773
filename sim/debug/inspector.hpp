#pragma once

#include "sim/debug/packets.hpp"
#include "sim/debug/target.hpp"

namespace pmusim::debug {

/// Answers the packets that look at a stopped target, or change its registers or memory. Each is given what
/// follows the packet's name, returns the reply, and throws BadPacket.
class Inspector {
public:
    explicit Inspector(Target& target) : target_(target) {}

    /// The one whose registers and memory are meant.
    ThreadId thread() const { return thread_; }
    void select(ThreadId thread) { thread_ = thread; }
    /// One of the target's. None stands for any or all.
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
