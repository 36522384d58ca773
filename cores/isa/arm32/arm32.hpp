#pragma once

#include "cores/instruction/instruction_set.hpp"
#include "cores/isa/arm32/variant.hpp"

namespace pmusim {

/// ARMv7-A as a Cortex-A8 or A9 has it: ARM and Thumb-2, and no integer divide.
class Arm32 final : public InstructionSet {
public:
    /// The privileged instructions need an Arm32Privileged. Without them, the code is a program under Linux.
    enum class Scope : u8 { user, system };

    explicit Arm32(const Arm32Variant& variant = {}, Scope scope = Scope::user)
        : variant_(variant), scope_(scope) {}

    const Arm32Variant& variant() const { return variant_; }

    void decode(BlockBuilder& block) const override;
    unsigned longest_fetch() const override { return 4; }
    std::endian byte_order() const override { return std::endian::little; }
    std::string disassemble(Location location, std::span<const u8> code) const override;

private:
    Arm32Variant variant_;
    Scope scope_;
};

}  // namespace pmusim
