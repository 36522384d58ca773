#pragma once

#include <functional>
#include <limits>

#include <nlohmann/json_fwd.hpp>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// The version of every JSON report's shape. Fields may be added within it.
inline constexpr int report_format = 1;

/// It holds nothing of the host's, so equal runs give equal reports. Each event's profile is cut to its
/// `most_functions` largest.
nlohmann::ordered_json json_report(const RunPlan& plan, const RunResult& result,
                                   std::size_t most_functions = std::numeric_limits<std::size_t>::max());

/// Passes on `text` in pieces, with the whole profiles in their places. `text` is that of a report of
/// `result` with no functions, from json_text() or json_line(). As JSON values, the profiles of a large
/// program would take ten times the memory of their text.
void fill_in_profiles(std::string_view text, const RunResult& result,
                      const std::function<void(std::string_view)>& write);

/// The text of a report's file.
std::string json_text(const nlohmann::ordered_json& report);

}  // namespace pmusim
