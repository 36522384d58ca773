#pragma once

#include "cores/isa/mips/mips.hpp"
#include "cores/isa/mips/state.hpp"
#include "tests/cores/bare_core.hpp"

namespace pmusim::test {

using MipsCode = std::vector<u8>;

/// Assembles `source` with its delay slots as written, and adds a BREAK after it.
MipsCode assemble_mips(const MipsVariant& variant, std::string_view source);
/// Compiles one C function with GCC. On a MipsBench it returns to a BREAK.
MipsCode compile_mips(const MipsVariant& variant, std::string_view source, const std::string& optimisation);

/// This fixture is a bare core that is about to run some code. $sp points at free RAM.
class MipsBench {
public:
    static constexpr u64 start = 0x10000;
    static constexpr u64 stack = 0x800000;

    MipsBench(const MipsVariant& variant, const MipsCode& code, EngineKind kind);

    u64& operator[](Slot index) { return core.registers().slots[index]; }
    /// Returns the index of the instruction that the PC points at.
    u64 instruction_index() { return (core.registers().location.pc - start) / mips::instruction_bytes; }

    Mips instruction_set;
    BareCore core;
};

}  // namespace pmusim::test
