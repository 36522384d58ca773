#pragma once

#include "cores/isa/mips/mips.hpp"
#include "process/tasks/abi.hpp"

namespace pmusim::process {

/// Returns Linux's o32 ABI for a 32-bit core, and its n64 ABI for a 64-bit one.
std::unique_ptr<const Abi> make_mips_abi(const MipsVariant& variant);

}  // namespace pmusim::process
