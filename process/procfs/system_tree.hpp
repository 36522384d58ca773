#pragma once

#include "process/files/proc_node.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// The folder that holds /proc and /sys, as a task sees them.
ProcNode system_tree(GlobalState& globals, const Task& reader);

/// /proc/PID. `thread` is set for one of those in /proc/PID/task.
ProcNode process_folder(Process& process, Task* thread = nullptr);

}  // namespace pmusim::process
