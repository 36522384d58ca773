#pragma once

#include "process/common/process_settings.hpp"
#include "sim/config/machine.hpp"

namespace pmusim {

/// What a guest can read about the machine's cores: their number, clock and caches.
CpuIdentity identity_of(const Machine& machine);

}  // namespace pmusim
