#pragma once

#include <string>

#include "process/common/process_settings.hpp"

namespace pmusim {

/// Fills in the command's path, name and interpreter from its first argument, as a shell and execve would.
/// The path stays empty for a built-in workload, whose file depends on the board. `sysroot` may be empty.
/// Throws an Error that names the cause if there is no such program.
void find_program(Command& command, const std::string& sysroot);

}  // namespace pmusim
