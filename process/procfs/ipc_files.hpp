#pragma once

#include <map>
#include <string>

#include "process/files/proc_node.hpp"
#include "process/tasks/global_state.hpp"

namespace pmusim::process {

/// Returns the files of /proc/sys that give the limits of sockets and of System V IPC, by their relative
/// paths.
std::map<std::string, std::string> ipc_parameters(const GlobalState& globals);
/// Returns /proc/sysvipc, which ipcs reads.
ProcNode system_v_folder(const GlobalState& globals);

}  // namespace pmusim::process
