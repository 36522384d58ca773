#pragma once

#include "cores/isa/arm64/arm64.hpp"

namespace pmusim::arm64 {

/// An operation is the detail of a TrapKind::privileged_operation. The detail of an undefined instruction is
/// its syndrome.
enum class Operation : u8 { eret, wfi, wfe, hvc, smc };

/// This is A64 at EL0 and EL1. Its ops need `Cpu::privileged` to be an Arm64Privileged.
class PrivilegedInstructions final : public Arm64 {
public:
    using Arm64::Arm64;

private:
    const Encoding<Decoder>& look_up(u32 word, u32 decode_mode) const override;
};

}  // namespace pmusim::arm64
