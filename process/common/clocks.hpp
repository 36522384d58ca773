#pragma once

#include "base/clock.hpp"

namespace pmusim::process {

/// The date at boot, the same in every run: the start of 2024.
inline constexpr Nanoseconds realtime_at_boot = 1'704'067'200 * nanoseconds_per_second;

/// The unit of times(), whatever the rate of the tick.
inline constexpr u64 user_ticks_per_second = 100;

enum class ClockKind : u8 {
    realtime,
    monotonic,
    /// The time for which a process has been on a CPU, and the part of that in user mode.
    cpu,
    user_cpu,
    thread_cpu,
};

struct GuestClock {
    ClockKind kind = ClockKind::monotonic;
    /// The process or thread whose CPU time it is.
    u32 owner = 0;

    bool counts_cpu_time() const { return kind != ClockKind::realtime && kind != ClockKind::monotonic; }
};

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

}  // namespace pmusim::process
