#pragma once

#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "cores/instruction/registers.hpp"

namespace pmusim {
class PrivilegedArchitecture;
}

namespace pmusim::debug {

struct DebugRegister {
    std::string name;
    unsigned bits = 0;
    /// One of gdb's own, or one that its feature defines.
    std::string type = "int";
    /// Without it, the model has no such value.
    std::function<u128(const Registers&)> read;
    /// Without it, the value cannot be changed. It throws BadPacket at one that the register cannot have.
    std::function<void(Registers&, u128)> write;

    unsigned bytes() const { return bits / 8; }
};

/// A register that is the low bits of a slot.
DebugRegister slot_register(std::string name, unsigned bits, Slot slot, std::string type = "int");
/// A status register that an instruction set puts together from slots.
DebugRegister status_register(std::string name, u32 (*read)(const Registers&), void (*write)(Registers&, u32),
                              std::string type = "int");
/// The bits outside `writable` stay zero.
DebugRegister program_counter(unsigned bits, u64 writable);

/// Registers that gdb knows as a whole, by the name.
struct Feature {
    std::string name;
    std::vector<DebugRegister> registers;
    /// Definitions, in XML.
    std::string types;
    /// For `info registers GROUP`. Without one, gdb goes by the types.
    std::string group;
};

/// The registers of a thread as gdb is told of them. They are numbered in order.
struct RegisterSet {
    std::string architecture;
    std::endian byte_order = std::endian::little;
    std::vector<Feature> features;

    std::vector<const DebugRegister*> all() const;
    /// The target description.
    std::string xml(bool runs_under_linux) const;

    /// As hexadecimal digits in the target's byte order.
    std::string read(const DebugRegister& which, const Registers& registers) const;
    /// From as many bytes as the register has.
    void write(const DebugRegister& which, Registers& registers, std::string bytes) const;
};

RegisterSet arm32_registers();
RegisterSet arm64_registers();
RegisterSet mips_registers(unsigned bits, std::endian byte_order, bool has_dsp);
/// Of one core of a booted board.
RegisterSet privileged_registers(PrivilegedArchitecture& system);

}  // namespace pmusim::debug
