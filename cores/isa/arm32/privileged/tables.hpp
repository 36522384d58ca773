#pragma once

#include "cores/isa/arm32/arm32.hpp"

namespace pmusim::arm32::privileged {

/// This is the instruction set of all modes. It adds the privileged instructions to user mode's, and replaces
/// those that do more under a real kernel. Its ops need `Cpu::privileged` to be an Arm32Privileged.
class PrivilegedInstructions final : public Arm32 {
public:
    using Arm32::Arm32;

private:
    const Encoding<integer::Decoder>& look_up(integer::Form form, u32 word) const override;
};

}  // namespace pmusim::arm32::privileged
