#pragma once

#include <span>

#include <nlohmann/json_fwd.hpp>

#include "sim/scenario/scenario.hpp"

namespace pmusim {

struct FigureResult {
    /// For each seed.
    std::vector<double> values;
    double median = 0;
    /// True if the figure has no range.
    bool accepted = true;
};

/// For each run, for each of its figures.
using ScenarioResult = std::vector<std::vector<FigureResult>>;

/// `reports` has those of the first run's seeds, then those of the second run's, and so on.
ScenarioResult judge_scenario(const Scenario& scenario, std::span<const nlohmann::ordered_json> reports);

bool all_accepted(const ScenarioResult& result);

}  // namespace pmusim
