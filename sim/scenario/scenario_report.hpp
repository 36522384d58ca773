#pragma once

#include "sim/scenario/scenario_result.hpp"

namespace pmusim {

/// The story, then the simulated figures beside the published ones.
/// Whether a figure is in range and as published, and its basis.
std::string figure_verdict(const Scenario::Figure& figure, const FigureResult& result);
std::string scenario_text(const Scenario& scenario, const ScenarioResult& result);
nlohmann::ordered_json scenario_json(const Scenario& scenario, const ScenarioResult& result);

}  // namespace pmusim
