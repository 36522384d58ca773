#pragma once

#include "process/tasks/context.hpp"

// A process's clocks, and the timers that send it signals.
namespace pmusim::process {

/// The date at boot, the same in every run: the start of 2024.
inline constexpr Nanoseconds realtime_at_boot = 1'704'067'200 * nanoseconds_per_second;

using TimerHandle = std::shared_ptr<IntervalTimer>;

struct TimerSetting {
    /// Until it expires. Zero is a timer that is off.
    Nanoseconds value = 0;
    Nanoseconds interval = 0;
};

constexpr Nanoseconds time_until(Nanoseconds deadline, Nanoseconds now) {
    return deadline > now ? deadline - now : 0;
}

/// A time too far off to express is `never`.
constexpr Nanoseconds time_after(Nanoseconds start, Nanoseconds duration) {
    return duration < never - start ? start + duration : never;
}

/// A reading of a clock as a deadline.
constexpr Nanoseconds since_boot(Nanoseconds reading, ClockKind clock) {
    return clock == ClockKind::realtime && reading != never ? time_until(reading, realtime_at_boot) : reading;
}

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
