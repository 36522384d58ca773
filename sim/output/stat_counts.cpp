#include "sim/output/stat_counts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace pmusim {
namespace {

void add_reading(ShownCount& sum, const PerfReading& reading, bool scales) {
    sum.was_counted |= reading.time_running > 0 || reading.raw_count > 0;
    sum.value += scales ? reading.scaled_count() : reading.raw_count;
    sum.true_count += reading.true_count;
    sum.time_enabled += reading.time_enabled;
    sum.time_running += reading.time_running;
}

/// Returns the groups of one run. The key is the group's number.
std::map<u32, CountGroup> groups_of(const StatRun& run, Aggregation aggregation, bool scales) {
    std::map<u32, CountGroup> groups;
    const auto add = [&](u32 number, const auto& readings) -> CountGroup& {
        CountGroup& group = groups[number];
        group.number = number;
        ++group.cpus;
        group.counts.resize(run.events.size());
        for (std::size_t index = 0; index < readings.size(); ++index) {
            add_reading(group.counts[index], readings[index], scales);
            group.counts[index].is_supported = !run.events[index].refusal;
        }
        return group;
    };
    if (aggregation == Aggregation::global) {
        add(0, run.events);
        return groups;
    }
    const bool keeps_apart = aggregation == Aggregation::cpu || aggregation == Aggregation::core ||
                             aggregation == Aggregation::thread;
    for (const TargetCounts& target : run.by_target) {
        add(keeps_apart ? target.number : 0, target.readings).thread_name = target.name;
    }
    return groups;
}

/// `counts` has an entry for each run in which the group exists, and the others count as 0.
ShownCount mean_count(const std::vector<ShownCount>& counts, std::size_t runs) {
    const auto mean = [&](u64 ShownCount::* figure) {
        u128 sum = runs / 2;
        for (const ShownCount& count : counts) {
            sum += count.*figure;
        }
        return static_cast<u64>(sum / runs);
    };
    std::vector<double> values(runs);
    std::ranges::transform(counts, values.begin(),
                           [](const ShownCount& count) { return static_cast<double>(count.value); });
    return {.is_supported = counts.front().is_supported,
            .was_counted = std::ranges::any_of(counts, &ShownCount::was_counted),
            .value = mean(&ShownCount::value),
            .true_count = mean(&ShownCount::true_count),
            .time_enabled = mean(&ShownCount::time_enabled),
            .time_running = mean(&ShownCount::time_running),
            .spread = mean_of(values).error_percent()};
}

}  // namespace

std::vector<CountGroup> count_groups(std::span<const StatRun> runs, Aggregation aggregation, bool scales) {
    std::map<u32, std::vector<CountGroup>> by_number;
    for (const StatRun& run : runs) {
        for (auto& [number, group] : groups_of(run, aggregation, scales)) {
            by_number[number].push_back(std::move(group));
        }
    }
    std::vector<CountGroup> groups;
    groups.reserve(by_number.size());
    for (const auto& [number, in_runs] : by_number) {
        CountGroup& group = groups.emplace_back(in_runs.front());
        for (std::size_t index = 0; index < group.counts.size(); ++index) {
            std::vector<ShownCount> counts;
            counts.reserve(in_runs.size());
            for (const CountGroup& in_run : in_runs) {
                counts.push_back(in_run.counts[index]);
            }
            group.counts[index] = mean_count(counts, runs.size());
        }
    }
    return groups;
}

Mean mean_of(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    Mean mean{std::accumulate(values.begin(), values.end(), 0.0) / count};
    if (values.size() > 1) {
        double squares = 0;
        for (const double value : values) {
            squares += (value - mean.value) * (value - mean.value);
        }
        mean.error = std::sqrt(squares / (count - 1) / count);
    }
    return mean;
}

}  // namespace pmusim
