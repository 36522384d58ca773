#pragma once

#include <sys/stat.h>

#include "process/tasks/call.hpp"

// A lease tells its holder when another guest opens the file. The host's processes know nothing of it.
namespace pmusim::process::calls {

/// Handles F_SETLEASE and F_GETLEASE. `command` uses the host's numbering.
Result control_lease(Call& call, int command);

/// Tells the holders of the leases that conflict with opening a file with `flags`. Returns true if the call
/// must block and try again, and may then have spent simulated time. Models Linux's `break_lease`.
bool must_wait_for_lease(Call& call, const struct stat& file, int flags);

}  // namespace pmusim::process::calls
