#pragma once

#include "cores/isa/mips/mips.hpp"
#include "process/tasks/abi.hpp"

namespace pmusim::process {

/// Linux's o32 on a 32-bit core, and its n64 on a 64-bit one.
std::unique_ptr<const Abi> make_mips_abi(const MipsVariant& variant);

}  // namespace pmusim::process
