#pragma once

#include "process/tasks/context.hpp"

// These functions end threads and processes, and notify their parents.
namespace pmusim::process {

/// Ends the running task, which has been told to end, and its process if it is the last thread. The context
/// must not be used afterwards.
void end_task(const Context& context);
/// Tells every thread of the process but `survivor` to end.
void end_threads(GlobalState& globals, Process& process, const Task* survivor = nullptr);
/// Releases the task's robust futexes, clears its tid word and wakes a parent in vfork, like Linux's
/// `exit_mm_release`. It is called on exit and on exec.
void release_user_memory(const Context& context);

/// Stores the event for wait(), and sends the parent the signal for it.
void notify_parent(GlobalState& globals, Process& process, ChildEvent event);
/// Returns the siginfo that waitid and SIGCHLD give for a child's event.
SignalInfo child_info(const Process& child, ChildEvent event);

}  // namespace pmusim::process
