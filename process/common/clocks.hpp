#pragma once

#include "base/clock.hpp"

namespace pmusim::process {

/// Every run boots at the start of 2037. A fixed date makes runs repeatable. This one is later than the dates
/// of the host's files, as make needs, and a 32-bit time_t still holds the end of the longest run.
inline constexpr Nanoseconds realtime_at_boot = 2'114'380'800 * nanoseconds_per_second;

/// This is Linux's USER_HZ, the unit of times(). It does not depend on the rate of the tick.
inline constexpr u64 user_ticks_per_second = 100;

enum class ClockKind : u8 {
    realtime,
    monotonic,
    /// `cpu` counts a process's CPU time, and `user_cpu` the part of it spent in user mode.
    cpu,
    user_cpu,
    thread_cpu,
};

struct GuestClock {
    ClockKind kind = ClockKind::monotonic;
    /// For a CPU-time clock, this is the id of the process or thread that it measures.
    u32 owner = 0;

    bool counts_cpu_time() const { return kind != ClockKind::realtime && kind != ClockKind::monotonic; }
};

struct TimerSetting {
    /// This is the time until the timer expires. Zero disarms the timer.
    Nanoseconds value = 0;
    Nanoseconds interval = 0;
};

constexpr Nanoseconds time_until(Nanoseconds deadline, Nanoseconds now) {
    return deadline > now ? deadline - now : 0;
}

/// Adds a duration to a time. The sum saturates at `never`.
constexpr Nanoseconds time_after(Nanoseconds start, Nanoseconds duration) {
    return duration < never - start ? start + duration : never;
}

/// Converts a reading of `clock` to the time since boot, in which deadlines are kept.
constexpr Nanoseconds since_boot(Nanoseconds reading, ClockKind clock) {
    return clock == ClockKind::realtime && reading != never ? time_until(reading, realtime_at_boot) : reading;
}

}  // namespace pmusim::process
