#pragma once

#include "cores/system/system_core.hpp"
#include "sim/boot/boot_plan.hpp"

namespace pmusim {

/// Makes the privileged side of one of the machine's cores.
SystemCore::MakeArchitecture system_factory(const BootMachine& machine, unsigned core);

}  // namespace pmusim
