#pragma once

#include "kernel/time/clock_source.hpp"

namespace pmusim {

/// The clock by which perf stamps and times. It is the clock source, or else the time of the last jiffy.
class SchedClock {
public:
    SchedClock(ClockSource& source, std::optional<Nanoseconds> jiffy) : source_(source), jiffy_(jiffy) {}

    Nanoseconds read(Processor& cpu) { return jiffy_ ? last_jiffy_ : source_.read(cpu); }

    /// For each tick, and for the end of a sleep in which the tick was stopped.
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
