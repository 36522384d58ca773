#pragma once

#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Throws an Error that says what each task waits in, and where, if none can ever run again.
void check_for_deadlock(GlobalState& globals);

}  // namespace pmusim::process
