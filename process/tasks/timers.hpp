#pragma once

#include "process/tasks/context.hpp"

// These functions model a process's clocks, and the timers that send it signals.
namespace pmusim::process {

using TimerHandle = std::shared_ptr<IntervalTimer>;

/// The CPU time of a task that is gone reads 0.
Nanoseconds read_clock(const Context& context, GuestClock clock);

TimerSetting read_timer(const Context& context, const IntervalTimer& timer);
/// With `absolute`, the value is a reading of the timer's clock.
void set_timer(const Context& context, const TimerHandle& timer, TimerSetting setting, bool absolute);
/// Restarts the periodic timers whose signals are no longer pending.
void restart_delivered_timers(const Context& context);
/// Expires the CPU-time timers that are due, and RLIMIT_CPU. The tick calls it, which is when Linux checks
/// them.
void expire_cpu_timers(const Context& context);
/// Deletes the process's timers whose ids are `first_id` or higher.
void cancel_timers(CpuServices& cpu, Process& process, int first_id = std::numeric_limits<int>::min());

}  // namespace pmusim::process
