#pragma once

#include "sim/scenario/scenario_result.hpp"

namespace pmusim {

/// Says whether a figure is in range and agrees with the published one, and gives its basis.
std::string figure_verdict(const Scenario::Figure& figure, const FigureResult& result);
/// Returns the story, followed by a table of the simulated and the published figures.
std::string scenario_text(const Scenario& scenario, const ScenarioResult& result);
nlohmann::ordered_json scenario_json(const Scenario& scenario, const ScenarioResult& result);

}  // namespace pmusim
