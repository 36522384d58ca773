#pragma once

#include "process/tasks/context.hpp"

// How threads and processes end, and what their relatives learn of it.
namespace pmusim::process {

/// Ends the running task, which has been told to, and its process if it is the last. The context must not be
/// used afterwards.
void end_task(const Context& context);
/// Tells every thread of the process but `survivor` to end.
void end_threads(GlobalState& globals, Process& process, const Task* survivor = nullptr);
/// What a task owes to others that use its memory, when it ends or begins another program.
void leave_memory(const Context& context);

/// Leaves the news for wait, and sends the signal for it.
void tell_parent(GlobalState& globals, Process& process, ChildEvent event);
/// What wait and the signal say of a child.
SignalInfo child_info(const Process& child, ChildEvent event);

}  // namespace pmusim::process
