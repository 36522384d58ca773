#pragma once

#include "process/files/proc_node.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Returns a folder that holds /proc and /sys, as `reader` sees them.
ProcNode system_tree(GlobalState& globals, const Task& reader);

/// Returns /proc/PID, or /proc/PID/task/TID if `thread` is given.
ProcNode process_folder(Process& process, Task* thread = nullptr);

}  // namespace pmusim::process
