#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// This says which counts `stat` adds up. Models perf's `aggr_mode`. A modelled board has one die, one socket
/// and one node, and each core has one CPU.
enum class Aggregation : u8 { global, cpu, core, die, socket, node, thread };

/// A StatRun holds what `stat` shows of one run, or of one interval.
struct StatRun {
    static StatRun of(const RunResult& result) {
        return {result.events, result.by_target, result.elapsed, result.usage};
    }

    std::vector<EventReading> events;
    std::vector<TargetCounts> by_target;
    Nanoseconds elapsed = 0;
    CommandUsage usage;
};

/// A ShownCount is one event's line. Each figure is the mean of the runs.
struct ShownCount {
    bool is_supported = true;
    bool was_counted = false;
    u64 value = 0;
    u64 true_count = 0;
    Nanoseconds time_enabled = 0;
    Nanoseconds time_running = 0;
    /// This is the standard error of the mean, in per cent of the mean. perf prints it after "+-".
    double spread = 0;
};

/// A CountGroup has the counts of everything, or of one CPU, core, die, socket, node or thread.
struct CountGroup {
    /// This is the number of the first CPU, or the thread's id.
    u32 number = 0;
    std::string thread_name;
    std::size_t cpus = 0;
    /// There is a count for each event.
    std::vector<ShownCount> counts;
};

/// Adds up the counts of one or more runs. With `scales`, each count is first scaled from its running time up
/// to its enabled time. Models perf's `process_counter_values` and `aggr_cb`.
std::vector<CountGroup> count_groups(std::span<const StatRun> runs, Aggregation aggregation, bool scales);

struct Mean {
    double value = 0;
    /// This is the standard error of the mean. Models perf's `stddev_stats`.
    double error = 0;

    double error_percent() const { return value == 0 ? 0 : per_cent * error / value; }
};

Mean mean_of(std::span<const double> values);

}  // namespace pmusim
