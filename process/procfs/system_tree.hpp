#pragma once

#include "process/files/proc_node.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Returns a folder that holds /proc and /sys, as `reader` sees them.
ProcNode system_tree(GlobalState& globals, const Task& reader);

}  // namespace pmusim::process
