#pragma once

#include "cores/privileged_core.hpp"
#include "sim/boot/boot_plan.hpp"

namespace pmusim {

/// Makes the privileged side of one of the machine's cores.
PrivilegedCore::MakeArchitecture privileged_factory(const BootMachine& machine, unsigned core);

}  // namespace pmusim
