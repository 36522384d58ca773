#pragma once

#include "sim/analysis/units.hpp"

namespace pmusim {

/// What an open event has lived through so far.
struct StreamTimes {
    /// On a counter of a CPU that was awake, paused or not.
    Picoseconds live = 0;
    Picoseconds throttled = 0;
    Picoseconds waiting = 0;
    Picoseconds idle = 0;
    Picoseconds away = 0;
    /// Those that its counter really counted.
    u64 events = 0;

    Picoseconds dead() const { return throttled + waiting + idle + away; }
    Picoseconds all() const { return live + dead(); }
    StreamTimes since(const StreamTimes& earlier) const {
        return {live - earlier.live, throttled - earlier.throttled, waiting - earlier.waiting,
                idle - earlier.idle, away - earlier.away,           events - earlier.events};
    }
};

/// What is known of the kernel's sense of time.
struct ClockHealth {
    /// A sound clock's readings are off by no more than this. It is `never` for one that moves in jiffies.
    Picoseconds tolerance = 0;
    bool seen_stale = false;
    u64 dropped_ticks = 0;
};

}  // namespace pmusim
