#pragma once

#include "cores/isa/instruction_set.hpp"

namespace pmusim {

/// ARMv7-A in user mode as a Cortex-A9 has it: ARM and Thumb-2, VFPv3-D32 and NEON, and no integer divide.
class Arm32 final : public InstructionSet {
public:
    void decode(BlockBuilder& block) const override;
    unsigned longest_fetch() const override { return 4; }
    std::endian byte_order() const override { return std::endian::little; }
    std::string disassemble(Location location, std::span<const u8> code) const override;
};

}  // namespace pmusim
