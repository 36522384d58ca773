#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Stores `usage` in user memory as a struct rusage.
void store_usage(Call& call, const Usage& usage, u64 address);

}  // namespace pmusim::process::calls
