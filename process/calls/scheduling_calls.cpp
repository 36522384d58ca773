// This file has the calls on affinity, scheduling policy and priority.

#include <algorithm>
#include <array>
#include <bit>

#include <linux/ioprio.h>
#include <linux/membarrier.h>
#include <linux/sched.h>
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
    require(real_time || policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE ||
                policy == SCHED_DEADLINE,
            EINVAL);
    return real_time;
}

/// Returns the task in argument 0 of a call for which a negative id is invalid.
Task& scheduled_task(const Call& call) {
    require(call.integer(0) >= 0, EINVAL);
    return task_argument(call, 0);
}

void check_may_change(const Task& task) {
    require(task.id != init_task || is_privileged(), EPERM);
}

/// RLIMIT_NICE holds 20 minus the lowest nice value. Models Linux's `can_nice`.
bool may_have_nice(const Task& task, int nice) {
    return static_cast<u64>(max_nice + 1 - nice) <= task.process.limits[RLIMIT_NICE].soft || is_privileged();
}

struct SchedulingRequest {
    int policy;
    bool reset_on_fork;
    i64 priority;
    int nice;
};

/// Models Linux's `__sched_setscheduler`.
Result set_scheduling(Call& call, Task& task, const SchedulingRequest& request) {
    const bool real_time = is_real_time(request.policy);
    require(real_time
                ? request.priority >= min_real_time_priority && request.priority <= max_real_time_priority
                : request.priority == 0,
            EINVAL);
    check_may_change(task);
    if (real_time || request.policy == SCHED_DEADLINE) {
        const bool is_within_limit =
            real_time && static_cast<u64>(request.priority) <= task.process.limits[RLIMIT_RTPRIO].soft;
        require(is_within_limit || is_privileged(), EPERM);
        call.report_missing("real-time scheduling", EPERM);
    }
    const bool leaves_idle = task.policy == SCHED_IDLE && request.policy != SCHED_IDLE;
    require((request.nice >= task.nice && !leaves_idle) || may_have_nice(task, request.nice), EPERM);
    require(request.reset_on_fork || !task.reset_on_fork || is_privileged(), EPERM);
    task.policy = request.policy;
    task.reset_on_fork = request.reset_on_fork;
    task.nice = request.nice;
    return 0;
}

i64 priority_argument(Call& call, unsigned index) {
    require(call[index] != 0 && call.integer(0) >= 0, EINVAL);
    return call.reader(index).signed_integer(sizeof(i32));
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
    // The mask may be shorter than a word, and a board's CPUs all fit its lowest byte.
    std::array<u8, sizeof(u64)> bytes{};
    const auto word = std::span(bytes).first(call.word_size());
    call.memory.read(call[2], word.first(std::min<u64>(static_cast<u32>(call[1]), word.size())));
    const u64 allowed = (call.memory.model().byte_order == std::endian::little ? word.front() : word.back()) &
                        online_cpus(call);
    Task& task = task_argument(call, 0);
    check_may_change(task);
    require(allowed != 0, EINVAL);
    call.globals.scheduler.set_affinity(task, allowed);
    return 0;
}

Result sched_getscheduler(Call& call) {
    const Task& task = scheduled_task(call);
    return task.policy | (task.reset_on_fork ? SCHED_RESET_ON_FORK : 0);
}

Result sched_setscheduler(Call& call) {
    require(call.integer(1) >= 0, EINVAL);
    const i64 priority = priority_argument(call, 2);
    Task& task = scheduled_task(call);
    const int policy = call.integer(1) & ~SCHED_RESET_ON_FORK;
    require(policy != SCHED_DEADLINE, EINVAL);
    return set_scheduling(call, task, {policy, policy != call.integer(1), priority, task.nice});
}

Result sched_getparam(Call& call) {
    require(call[1] != 0, EINVAL);
    scheduled_task(call);
    call.writer().integer(sizeof(i32), 0).store(call[1]);
    return 0;
}

Result sched_setparam(Call& call) {
    const i64 priority = priority_argument(call, 1);
    Task& task = scheduled_task(call);
    return set_scheduling(call, task, {task.policy, task.reset_on_fork, priority, task.nice});
}

// These are the sizes of the two versions of `struct sched_attr`.
constexpr u64 first_attributes_size = 48;
constexpr u64 attributes_size = 56;

Result sched_setattr(Call& call) {
    require(call[1] != 0 && call.integer(0) >= 0 && call.integer(2) == 0, EINVAL);
    StructReader reader = call.reader(1);
    const u64 size = reader.integer(sizeof(u32));
    if (size != 0 && (size < first_attributes_size || size > page_size)) {
        call.writer().integer(sizeof(u32), attributes_size).store(call[1]);
        throw SystemCallError(E2BIG);
    }
    check_unknown_members(call, call[1], attributes_size, size);
    const auto policy = static_cast<int>(reader.signed_integer(sizeof(i32)));
    const u64 flags = reader.integer(sizeof(u64));
    const auto nice =
        static_cast<int>(std::clamp<i64>(reader.signed_integer(sizeof(i32)), min_nice, max_nice));
    const i64 priority = reader.signed_integer(sizeof(i32));
    Task& task = scheduled_task(call);
    require((flags & ~u64{SCHED_FLAG_ALL}) == 0, EINVAL);
    require((flags & SCHED_FLAG_UTIL_CLAMP) == 0, EOPNOTSUPP);
    SchedulingRequest request{policy, (flags & SCHED_FLAG_RESET_ON_FORK) != 0, priority, nice};
    if ((flags & SCHED_FLAG_KEEP_POLICY) != 0) {
        request.policy = task.policy;
        request.reset_on_fork = task.reset_on_fork;
    }
    if ((flags & SCHED_FLAG_KEEP_PARAMS) != 0 || request.policy == SCHED_IDLE) {
        request.nice = task.nice;
    }
    return set_scheduling(call, task, request);
}

Result sched_getattr(Call& call) {
    const u64 room = static_cast<u32>(call[2]);
    require(call[1] != 0 && room >= first_attributes_size && room <= page_size && call.integer(3) == 0,
            EINVAL);
    const Task& task = scheduled_task(call);
    const u64 size = std::min(room, attributes_size);
    call.writer()
        .integer(sizeof(u32), size)
        .integer(sizeof(u32), task.policy)
        .integer(sizeof(u64), task.reset_on_fork ? SCHED_FLAG_RESET_ON_FORK : 0)
        .integer(sizeof(i32), task.nice)
        .pad_to(size)
        .store(call[1]);
    return 0;
}

/// Reports no time slice. Linux rounds that of an ordinary task down to ticks, and it is often less than one.
Result sched_rr_get_interval(Call& call) {
    scheduled_task(call);
    StructWriter writer = call.writer();
    call.write_time(writer, 0, TimeUnit::nanosecond);
    writer.store(call[1]);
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
        check_may_change(*task);
        require(nice >= task->nice || may_have_nice(*task, nice), EACCES);
        task->nice = nice;
    }
    return 0;
}

Result nice(Call& call) {
    const auto wanted =
        static_cast<int>(std::clamp<i64>(i64{call.task.nice} + call.integer(0), min_nice, max_nice));
    require(call.integer(0) >= 0 || may_have_nice(call.task, wanted), EPERM);
    call.task.nice = wanted;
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

/// Every core sees every store at once, so there is nothing to wait for.
Result membarrier(Call& call) {
    constexpr int registrations = MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED |
                                  MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED |
                                  MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE;
    constexpr int private_barriers =
        MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE;
    constexpr int commands =
        registrations | private_barriers | MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_GLOBAL_EXPEDITED;
    const int command = call.integer(0);
    require(
        (command & ~commands) == 0 && std::popcount(static_cast<u32>(command)) <= 1 && call.integer(1) == 0,
        EINVAL);
    int& registered = call.process().membarrier_registrations;
    registered |= command & registrations;
    // The command that registers for a barrier has the bit above the barrier's own.
    require((command & private_barriers) == 0 || (registered & (2 * command)) != 0, EPERM);
    return command == MEMBARRIER_CMD_QUERY ? commands : 0;
}

/// The calls on I/O priorities count their kinds of target from 1, where those on niceness count from 0.
std::vector<Task*> io_tasks_argument(Call& call) {
    --call.arguments[0];
    return tasks_argument(call);
}

Result ioprio_get(Call& call) {
    return std::ranges::min(io_tasks_argument(call), {}, &Task::io_priority)->io_priority;
}

Result ioprio_set(Call& call) {
    constexpr Field io_class{15, 13};
    constexpr Field level{12, 0};
    const u64 kind = io_class.of(call[2]);
    require(kind != IOPRIO_CLASS_RT || is_privileged(), EPERM);
    require(
        kind == IOPRIO_CLASS_IDLE || (kind < IOPRIO_CLASS_IDLE &&
                                      level.of(call[2]) < (kind == IOPRIO_CLASS_NONE ? 1 : IOPRIO_NR_LEVELS)),
        EINVAL);
    for (Task* task : io_tasks_argument(call)) {
        check_may_change(*task);
        task->io_priority = static_cast<u16>(call[2]);
    }
    return 0;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"getcpu", getcpu},
    {"getpriority", getpriority},
    {"ioprio_get", ioprio_get},
    {"ioprio_set", ioprio_set},
    {"membarrier", membarrier},
    {"nice", nice},
    {"sched_get_priority_max", sched_get_priority_max},
    {"sched_get_priority_min", sched_get_priority_min},
    {"sched_getaffinity", sched_getaffinity},
    {"sched_getattr", sched_getattr},
    {"sched_getparam", sched_getparam},
    {"sched_getscheduler", sched_getscheduler},
    {"sched_rr_get_interval", sched_rr_get_interval},
    {"sched_rr_get_interval_time64", sched_rr_get_interval, TimeWidth::wide},
    {"sched_setaffinity", sched_setaffinity},
    {"sched_setattr", sched_setattr},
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
