#pragma once

#include <functional>
#include <limits>

#include <nlohmann/json_fwd.hpp>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// This is the version of every JSON report's shape. Fields may be added within it.
inline constexpr int report_format = 1;

/// Returns a run's JSON report. Nothing in it depends on the host, so equal runs give equal reports. Each
/// event's profile is cut to its `most_functions` largest functions.
nlohmann::ordered_json json_report(const RunPlan& plan, const RunResult& result,
                                   std::size_t most_functions = std::numeric_limits<std::size_t>::max());

/// Passes `text` to `write` in pieces, and inserts the full profiles on the way. `text` must come from
/// json_text() or json_line(), for a report of `result` with `most_functions` of 0. This saves memory: as
/// JSON values, a large program's profiles would take ten times as much as their text.
void fill_in_profiles(std::string_view text, const RunResult& result,
                      const std::function<void(std::string_view)>& write);

/// Returns the report as it is written to a file: indented, and with a final newline.
std::string json_text(const nlohmann::ordered_json& report);

}  // namespace pmusim
