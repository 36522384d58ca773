#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// Returns an element of an event's "profile" in the JSON report.
nlohmann::ordered_json function_json(const EventProfile& profile, const FunctionShare& share);

/// Adds "profile" and "skid" to an event of the JSON report. If there are more than `most_functions`
/// functions, it keeps those with the largest share in either the true or the sampled profile.
void add_profile(nlohmann::ordered_json& event, const EventProfile& profile, std::size_t most_functions);

/// Returns what `record --truth` prints: for each event, the true profile beside the sampled one, and the
/// skid.
std::string truth_summary(const RunPlan& plan, const RunResult& result);

}  // namespace pmusim
