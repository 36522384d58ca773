#pragma once

#include "cores/instruction/instruction_set.hpp"
#include "cores/isa/arm32/common/variant.hpp"

namespace pmusim {

template <typename Decoder>
struct Encoding;

namespace arm32::integer {
class Decoder;
enum class Form : u8;
}  // namespace arm32::integer

/// This is ARMv7-A's user mode as a Cortex-A8 or A9 has it: ARM and Thumb-2, without integer division.
class Arm32 : public InstructionSet {
public:
    explicit Arm32(const Arm32Variant& variant = {}) : variant_(variant) {}

    const Arm32Variant& variant() const { return variant_; }

    void decode(BlockBuilder& block) const override;
    unsigned longest_fetch() const override { return 4; }
    std::endian byte_order() const override { return std::endian::little; }
    std::string disassemble(Location location, std::span<const u8> code) const override;

protected:
    /// Returns the row of the decode tables that `word` belongs to.
    virtual const Encoding<arm32::integer::Decoder>& look_up(arm32::integer::Form form, u32 word) const;

private:
    Arm32Variant variant_;
};

}  // namespace pmusim
