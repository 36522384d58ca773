#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// The version of every JSON report's shape. Fields may be added within it.
inline constexpr int report_format = 1;

/// It holds nothing of the host's, so equal runs give equal reports.
nlohmann::ordered_json json_report(const RunPlan& plan, const RunResult& result);

/// The text of a report's file.
std::string json_text(const nlohmann::ordered_json& report);

}  // namespace pmusim
