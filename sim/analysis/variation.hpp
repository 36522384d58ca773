#pragma once

#include "sim/analysis/observed_symptom.hpp"

namespace pmusim {

/// How a rerun differs from the run that is being explained.
struct Variation {
    /// As --set takes them.
    std::vector<std::string> settings;
    /// This is added to the seed.
    u64 seed_offset = 0;
    /// With any, the events watch these CPUs instead of the program.
    std::vector<unsigned> cpus;
    /// What follows is about this event.
    std::size_t event = 0;
    /// Its group has the PMU to itself.
    bool alone = false;
    /// With either, it is sampled in this way instead.
    u64 period = 0;
    u64 frequency = 0;

    auto operator<=>(const Variation&) const = default;
};

RunPlan varied(RunPlan plan, const Variation& variation);

/// Adds the change to the measurement that avoids the cause of `sign`, if there is one.
Variation with_retry(Variation variation, const Cause& cause, const ObservedSymptom& sign,
                     const RunPlan& plan, const RunResult& result);

/// As options for the command line.
std::string change_text(const RunPlan& plan, const Variation& variation);

}  // namespace pmusim
