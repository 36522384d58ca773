#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/output/stat_counts.hpp"

namespace pmusim {

/// A metric is the derived figure that perf prints after the '#'.
struct Metric {
    double value = 0;
    int decimals = 3;
    std::string unit;
};

/// Derives the metrics from the counts of one group, which took `seconds`.
struct Metrics {
    const std::vector<EventRequest>& requests;
    const std::vector<ShownCount>& counts;
    double seconds = 0;

    /// Models perf's `perf_stat__print_shadow_stats`.
    std::optional<Metric> of(std::size_t index) const;
    /// Returns the second metric of `instructions`, which perf prints on a line of its own.
    std::optional<Metric> stalls_per_instruction(std::size_t index) const;
};

}  // namespace pmusim
