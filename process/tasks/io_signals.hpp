#pragma once

#include "process/tasks/call.hpp"

// A file with O_ASYNC sends signals to its owner. In this model only perf events send any.
namespace pmusim::process {

/// Signals the file's owner, and takes no simulated time. `code` is POLL_IN or POLL_HUP.
void signal_owner(GlobalState& globals, OpenFile& file, int code);

/// Handles the fcntl commands that set and get the owner and the signal. `command` uses the host's numbering.
Result fcntl_owner(Call& call, OpenFile& file, int command);

}  // namespace pmusim::process
