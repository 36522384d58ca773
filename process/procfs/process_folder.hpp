#pragma once

#include "process/files/proc_node.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Returns /proc/ID, if a process or a thread has this id.
std::optional<ProcNode> process_folder(GlobalState& globals, u32 id);
/// Returns the folders that /proc lists, which are those of processes alone.
ProcNode::Children process_folders(GlobalState& globals);

}  // namespace pmusim::process
