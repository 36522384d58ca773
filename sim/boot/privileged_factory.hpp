#pragma once

#include "cores/privileged_core.hpp"
#include "sim/boot/boot_plan.hpp"

namespace pmusim {

/// Returns the function that makes the privileged state of one of the machine's cores.
PrivilegedCore::MakeArchitecture privileged_factory(const BootMachine& machine, unsigned core);

}  // namespace pmusim
