#pragma once

#include "process/tasks/call.hpp"

// The handlers that make, end, find and schedule tasks.
namespace pmusim::process::calls {

// Beginnings and ends.
/// The arguments are in the order of every modelled port: flags, stack, parent_tid, tls, child_tid.
Result clone(Call& call);
Result clone3(Call& call);
Result fork(Call& call);
Result vfork(Call& call);
Result execve(Call& call);
Result execveat(Call& call);
Result exit(Call& call);
Result exit_group(Call& call);
Result set_tid_address(Call& call);
Result set_robust_list(Call& call);
Result get_robust_list(Call& call);

// Relatives.
Result getpid(Call& call);
Result gettid(Call& call);
Result getppid(Call& call);
Result getpgid(Call& call);
Result getpgrp(Call& call);
Result setpgid(Call& call);
Result getsid(Call& call);
Result setsid(Call& call);
Result wait4(Call& call);
Result waitpid(Call& call);
Result waitid(Call& call);

// Scheduling.
Result sched_yield(Call& call);
Result sched_getaffinity(Call& call);
Result sched_setaffinity(Call& call);
Result sched_getscheduler(Call& call);
Result sched_setscheduler(Call& call);
Result sched_getparam(Call& call);
Result sched_setparam(Call& call);
Result sched_get_priority_min(Call& call);
Result sched_get_priority_max(Call& call);
Result getpriority(Call& call);
Result setpriority(Call& call);
Result getcpu(Call& call);
Result membarrier(Call& call);

// An id of 0 is the caller's own. Each throws ESRCH.
Task& task_argument(const Call& call, unsigned index);
Process& process_argument(const Call& call, unsigned index);

/// As a struct rusage.
void store_usage(Call& call, const Usage& usage, u64 address);

}  // namespace pmusim::process::calls
