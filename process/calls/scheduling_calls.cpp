// This file has the calls on affinity, scheduling policy and priority.

#include <algorithm>
#include <array>

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/resource.h>

#include "process/calls/arguments.hpp"
#include "process/calls/call_rows.hpp"

namespace pmusim::process::calls {
namespace {

constexpr int min_nice = -20;
constexpr int max_nice = 19;
constexpr int min_real_time_priority = 1;
constexpr int max_real_time_priority = 99;

u64 online_cpus(const Call& call) {
    return low_mask(call.globals.settings.cpu_count);
}

bool is_real_time(int policy) {
    const bool real_time = policy == SCHED_FIFO || policy == SCHED_RR;
    require(real_time || policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE, EINVAL);
    return real_time;
}

void check_no_priority(Call& call, unsigned index) {
    require(call[index] != 0 && call.reader(index).integer(sizeof(i32)) == 0, EINVAL);
}

/// Returns the tasks that the first two arguments of getpriority and setpriority name. Throws ESRCH if there
/// are none.
std::vector<Task*> tasks_argument(const Call& call) {
    const int which = call.integer(0);
    if (which == PRIO_PROCESS) {
        return {&task_argument(call, 1)};
    }
    require(which == PRIO_PGRP || which == PRIO_USER, EINVAL);
    const u32 own = which == PRIO_PGRP ? call.process().group : ::getuid();
    const u32 wanted = call.integer(1) != 0 ? call.integer(1) : own;
    std::vector<Task*> tasks;
    for (auto& [tid, task] : call.globals.tasks.all()) {
        if (wanted == (which == PRIO_PGRP ? task.process.group : own)) {
            tasks.push_back(&task);
        }
    }
    require(!tasks.empty(), ESRCH);
    return tasks;
}

Result sched_yield(Call& call) {
    call.globals.scheduler.yield(call.cpu);
    return 0;
}

Result sched_getaffinity(Call& call) {
    require(call[1] >= call.word_size() && call[1] % call.word_size() == 0, EINVAL);
    call.writer().word(task_argument(call, 0).allowed_cpus & online_cpus(call)).store(call[2]);
    return call.word_size();
}

Result sched_setaffinity(Call& call) {
    Task& task = task_argument(call, 0);
    require(call[1] >= call.word_size(), EINVAL);
    const u64 allowed = call.reader(2).word() & online_cpus(call);
    require(allowed != 0, EINVAL);
    call.globals.scheduler.set_affinity(task, allowed);
    return 0;
}

Result sched_getscheduler(Call& call) {
    task_argument(call, 0);
    return SCHED_OTHER;
}

Result sched_setscheduler(Call& call) {
    task_argument(call, 0);
    const int policy = call.integer(1) & ~SCHED_RESET_ON_FORK;
    require(!is_real_time(policy) && policy == SCHED_OTHER, EPERM);
    check_no_priority(call, 2);
    return 0;
}

Result sched_getparam(Call& call) {
    task_argument(call, 0);
    call.writer().integer(sizeof(i32), 0).store(call[1]);
    return 0;
}

Result sched_setparam(Call& call) {
    task_argument(call, 0);
    check_no_priority(call, 1);
    return 0;
}

Result sched_get_priority_min(Call& call) {
    return is_real_time(call.integer(0)) ? min_real_time_priority : 0;
}

Result sched_get_priority_max(Call& call) {
    return is_real_time(call.integer(0)) ? max_real_time_priority : 0;
}

Result getpriority(Call& call) {
    // Linux returns 20 minus the nice value, so that the result is never negative like an error.
    return max_nice + 1 - std::ranges::min(tasks_argument(call), {}, &Task::nice)->nice;
}

Result setpriority(Call& call) {
    const int nice = std::clamp(call.integer(2), min_nice, max_nice);
    for (Task* task : tasks_argument(call)) {
        require(nice >= task->nice || ::geteuid() == 0, EACCES);
        task->nice = nice;
    }
    return 0;
}

Result getcpu(Call& call) {
    if (call[0] != 0) {
        call.writer().integer(sizeof(u32), call.task.cpu).store(call[0]);
    }
    if (call[1] != 0) {
        call.writer().integer(sizeof(u32), 0).store(call[1]);
    }
    return 0;
}

Result membarrier(Call& call) {
    // Every core sees every store at once, so there is nothing to wait for.
    constexpr int commands =
        MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED |
        MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE | MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE;
    require((call.integer(0) & ~commands) == 0 && call.integer(1) == 0, EINVAL);
    return call.integer(0) == MEMBARRIER_CMD_QUERY ? commands : 0;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"getcpu", getcpu},
    {"getpriority", getpriority},
    {"membarrier", membarrier},
    {"sched_get_priority_max", sched_get_priority_max},
    {"sched_get_priority_min", sched_get_priority_min},
    {"sched_getaffinity", sched_getaffinity},
    {"sched_getparam", sched_getparam},
    {"sched_getscheduler", sched_getscheduler},
    {"sched_setaffinity", sched_setaffinity},
    {"sched_setparam", sched_setparam},
    {"sched_setscheduler", sched_setscheduler},
    {"sched_yield", sched_yield},
    {"setpriority", setpriority},
});

}  // namespace

CallRows scheduling_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
