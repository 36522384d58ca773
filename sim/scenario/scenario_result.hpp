#pragma once

#include <span>

#include <nlohmann/json_fwd.hpp>

#include "sim/scenario/scenario.hpp"

namespace pmusim {

struct FigureResult {
    /// There is one value for each seed.
    std::vector<double> values;
    double median = 0;
    /// A figure that has no range is always accepted.
    bool accepted = true;
};

/// The results are indexed by run, and then by figure.
using ScenarioResult = std::vector<std::vector<FigureResult>>;

/// `reports` has one report for each seed of the first run, then for each seed of the second run, and so on.
ScenarioResult evaluate_scenario(const Scenario& scenario, std::span<const nlohmann::ordered_json> reports);

bool all_accepted(const ScenarioResult& result);

}  // namespace pmusim
