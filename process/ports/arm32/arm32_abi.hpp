#pragma once

#include "cores/isa/arm32/common/variant.hpp"
#include "process/tasks/abi.hpp"

namespace pmusim::process {

/// Returns Linux's little-endian EABI for an ARMv7-A core.
std::unique_ptr<const Abi> make_arm32_abi(const Arm32Variant& variant);

}  // namespace pmusim::process
