#pragma once

#include "process/tasks/context.hpp"

// A process's clocks, and the timers that send it signals.
namespace pmusim::process {

using TimerHandle = std::shared_ptr<IntervalTimer>;

/// The CPU time of a task that is gone reads 0.
Nanoseconds read_clock(const Context& context, GuestClock clock);

TimerSetting read_timer(const Context& context, const IntervalTimer& timer);
/// With `absolute`, the value is a reading of the timer's clock.
void set_timer(const Context& context, const TimerHandle& timer, TimerSetting setting, bool absolute);
/// Starts the periodic timers again whose signals are no longer pending.
void restart_delivered_timers(const Context& context);
/// From the tick, which is when Linux looks at timers of CPU time.
void expire_cpu_timers(const Context& context);
/// Deletes those from `first_id` on.
void cancel_timers(CpuServices& cpu, Process& process, int first_id = std::numeric_limits<int>::min());

}  // namespace pmusim::process
