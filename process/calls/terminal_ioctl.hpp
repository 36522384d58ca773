#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Carries out an ioctl on a terminal. `request` is the host's number. A request that is not modelled fails
/// with ENOTTY.
Result control_terminal(Call& call, int request);

}  // namespace pmusim::process::calls
