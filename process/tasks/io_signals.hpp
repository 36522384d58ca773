#pragma once

#include "process/tasks/call.hpp"

// The signals that a file with O_ASYNC sends to its owner. Only perf events send any.
namespace pmusim::process {

/// `code` is POLL_IN or POLL_HUP. It takes no time.
void signal_owner(GlobalState& globals, OpenFile& file, int code);

/// The commands of fcntl that set and get the owner and the signal, by the host's numbers.
Result control_owner(Call& call, OpenFile& file, int command);

}  // namespace pmusim::process
