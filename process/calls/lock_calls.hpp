#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Carries out a command of fcntl that takes or tests a lock. `number` is the host's number for the command.
/// Any other command fails with EINVAL.
Result control_lock(Call& call, int number);

}  // namespace pmusim::process::calls
