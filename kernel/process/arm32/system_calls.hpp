#pragma once

#include "kernel/process/abi.hpp"

namespace pmusim::process::arm32_port {

/// Null if Linux has no such call.
const SystemCall* find_system_call(u64 number);

}  // namespace pmusim::process::arm32_port
