#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "kernel/common/journal.hpp"
#include "sim/analysis/ledger.hpp"

namespace pmusim {

/// What the journal showed of the kernel, apart from any one event.
struct KernelHealth {
    struct PmuInterrupts {
        /// Those in which the handler found an overflow, and those in which it found none.
        u64 claimed = 0;
        u64 unclaimed = 0;
        /// From entry to exit.
        Picoseconds time = 0;
        /// Since the command started.
        Picoseconds last_claimed = 0;
        Picoseconds last_ended = 0;
    };

    std::vector<PmuInterrupts> cpus;
    /// For each CPU, how long it ran the program's tasks.
    std::vector<Picoseconds> task_times;
    u64 ticks = 0;
    u64 dropped_ticks = 0;
    /// Each lasted for as long as the clock was behind.
    Cases<Incident> stale_ticks;
    Picoseconds perf_clock_step = 0;
    /// The last time.
    std::optional<record::SampleRateLowered> rate_lowered;

    Picoseconds task_time() const { return std::reduce(task_times.begin(), task_times.end()); }
    const PmuInterrupts& busiest_cpu() const {
        return *std::ranges::max_element(cpus, {}, &PmuInterrupts::time);
    }
    bool served_no_interrupt() const {
        return std::ranges::all_of(cpus, [](const PmuInterrupts& cpu) { return cpu.claimed == 0; });
    }

    /// The kernel lowered the limit on samples for a time that its interrupts did not take.
    bool was_misled_into_throttling() const {
        const PmuInterrupts& cpu = busiest_cpu();
        const u64 taken = cpu.claimed + cpu.unclaimed;
        return rate_lowered && stale_ticks.count > 0 &&
               rate_lowered->average * picoseconds_per_nanosecond * taken > 2 * cpu.time;
    }
};

}  // namespace pmusim
