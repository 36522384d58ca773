#pragma once

#include "sim/analysis/scenario_result.hpp"

namespace pmusim {

/// The story, then the simulated figures beside the published ones.
std::string scenario_text(const Scenario& scenario, const ScenarioResult& result);
nlohmann::ordered_json scenario_json(const Scenario& scenario, const ScenarioResult& result);

}  // namespace pmusim
