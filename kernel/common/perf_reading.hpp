#pragma once

#include "base/clock.hpp"

namespace pmusim {

/// What reading a perf event gives, with the truth beside it.
struct PerfReading {
    u64 raw_count = 0;
    Nanoseconds time_enabled = 0;
    Nanoseconds time_running = 0;
    /// What really happened while it was enabled.
    u64 true_count = 0;

    void add(const PerfReading& other) {
        raw_count += other.raw_count;
        time_enabled += other.time_enabled;
        time_running += other.time_running;
        true_count += other.true_count;
    }

    PerfReading since(const PerfReading& earlier) const {
        return {raw_count - earlier.raw_count, time_enabled - earlier.time_enabled,
                time_running - earlier.time_running, true_count - earlier.true_count};
    }

    /// The estimate for the whole time, rounded to nearest.
    u64 scaled_count() const {
        if (time_running == 0) {
            return raw_count;
        }
        return static_cast<u64>((u128{raw_count} * time_enabled + time_running / 2) / time_running);
    }
};

}  // namespace pmusim
