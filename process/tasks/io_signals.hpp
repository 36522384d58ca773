#pragma once

#include "process/tasks/call.hpp"

// A file with O_ASYNC sends signals to its owner.
namespace pmusim::process {

/// Signals the file's owner, and takes no simulated time. `code` is an event such as POLL_IN.
void signal_owner(GlobalState& globals, OpenFile& file, int code);

/// These two are F_SETOWN and F_GETOWN. A negative id names a process group.
void set_owner(Call& call, OpenFile& file, int id);
i64 owner_of(const OpenFile& file);

/// Handles the fcntl commands that set and get the owner and the signal. `command` uses the host's numbering.
Result fcntl_owner(Call& call, OpenFile& file, int command);

}  // namespace pmusim::process
