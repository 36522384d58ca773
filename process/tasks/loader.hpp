#pragma once

#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Maps the command's program into the task's empty address space, builds its stack, and sets the task's
/// name and saved registers. Throws an Error that names the cause if the program cannot run.
void load_program(GlobalState& globals, Task& task, const Command& given);

}  // namespace pmusim::process
