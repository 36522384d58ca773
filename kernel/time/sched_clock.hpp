#pragma once

#include "kernel/time/clock_source.hpp"

namespace pmusim {

/// perf stamps records and times events by this clock. It follows the clock source, or moves in jiffies if
/// `jiffy` is given.
class SchedClock {
public:
    SchedClock(ClockSource& source, std::optional<Nanoseconds> jiffy) : source_(source), jiffy_(jiffy) {}

    /// Models Linux's `sched_clock`.
    Nanoseconds read(Processor& cpu) { return jiffy_ ? last_jiffy_ : source_.read(cpu); }

    /// Must be called at each tick, and after a sleep in which the tick was stopped. Models Linux's
    /// `tick_do_update_jiffies64`.
    void update_jiffies(Processor& cpu) {
        if (jiffy_) {
            last_jiffy_ = std::max(source_.read(cpu) / *jiffy_ * *jiffy_, last_jiffy_);
        }
    }

private:
    ClockSource& source_;
    std::optional<Nanoseconds> jiffy_;
    Nanoseconds last_jiffy_ = 0;
};

}  // namespace pmusim
