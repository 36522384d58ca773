#pragma once

#include "cores/instruction/instruction_set.hpp"

namespace pmusim {

struct MipsVariant {
    /// A 64-bit core has 32 floating-point registers of 64 bits (Status.FR = 1). A 32-bit core makes doubles
    /// from pairs of singles (FR = 0).
    bool is_64_bit = false;
    std::endian byte_order = std::endian::big;
    /// Without an FPU, each floating-point instruction is followed by TrapKind::emulated_float.
    bool has_fpu = true;
    /// The core has the extra instructions of Cavium's Octeon Plus.
    bool cavium = false;
    /// The core has revision 1 of the DSP extension. Only a 32-bit core can have it.
    bool has_dsp = false;
};

/// This is release 2 of MIPS32 or MIPS64, in user mode.
class Mips final : public InstructionSet {
public:
    explicit Mips(const MipsVariant& variant) : variant_(variant) {}

    const MipsVariant& variant() const { return variant_; }

    void decode(BlockBuilder& block) const override;
    unsigned longest_fetch() const override;
    std::endian byte_order() const override { return variant_.byte_order; }
    std::string disassemble(Location location, std::span<const u8> code) const override;

private:
    MipsVariant variant_;
};

}  // namespace pmusim
