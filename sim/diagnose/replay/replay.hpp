#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/analysis/run.hpp"
#include "sim/diagnose/diagnosis.hpp"

namespace pmusim::diagnose {

struct ReplayResult {
    Replay replay;
    /// This is the content of a file for --board, which has the machine of `replay.options`.
    std::string board_file;
};

/// A planner returns the plan for a command line that begins with "stat" or "record".
using Planner = std::function<RunPlan(const std::vector<std::string>&)>;

/// Imitates the board's measurement on the nearest simulated machine, with and without the cause of the first
/// finding. Each run is made in a worker process, so this process must not have simulated anything.
ReplayResult replay(const Observations& observations, const Diagnosis& diagnosis, const Planner& plan_of);

}  // namespace pmusim::diagnose
