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
    /// The type is one of gdb's predefined types, or one that the register's feature defines.
    std::string type = "int";
    /// If this is empty, the model has no such register, and gdb shows it as unavailable.
    std::function<u128(const Registers&)> read;
    /// If this is empty, the register is read-only. It throws BadPacket at a value that the register cannot
    /// have.
    std::function<void(Registers&, u128)> write;

    unsigned bytes() const { return bits / 8; }
};

/// Describes a register that is the low bits of a slot.
DebugRegister slot_register(std::string name, unsigned bits, Slot slot, std::string type = "int");
/// Describes a status register that an instruction set assembles from several slots.
DebugRegister status_register(std::string name, u32 (*read)(const Registers&), void (*write)(Registers&, u32),
                              std::string type = "int");
/// Describes the PC. Its bits outside `writable` stay zero.
DebugRegister program_counter(unsigned bits, u64 writable);

/// A Feature is a named set of registers in gdb's target description.
struct Feature {
    std::string name;
    std::vector<DebugRegister> registers;
    /// This holds the XML definitions of the types that the registers use.
    std::string types;
    /// This is the name for `info registers GROUP`. If it is empty, gdb groups the registers by their types.
    std::string group;
};

/// Describes a thread's registers to gdb. They are numbered in order, across the features.
struct RegisterSet {
    std::string architecture;
    std::endian byte_order = std::endian::little;
    std::vector<Feature> features;

    std::vector<const DebugRegister*> all() const;
    /// Returns the target description.
    std::string xml(bool runs_under_linux) const;

    /// Returns the register's value as hexadecimal digits in the target's byte order.
    std::string read(const DebugRegister& which, const Registers& registers) const;
    /// Sets the register from bytes in the target's byte order. Throws BadPacket if their number is not the
    /// register's size.
    void write(const DebugRegister& which, Registers& registers, std::string bytes) const;
};

RegisterSet arm32_registers();
RegisterSet arm64_registers();
RegisterSet mips_registers(unsigned bits, std::endian byte_order, bool has_dsp);
/// Returns the registers of one core of a booted board.
RegisterSet privileged_registers(PrivilegedArchitecture& architecture);

}  // namespace pmusim::debug
