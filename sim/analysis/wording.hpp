#pragma once

#include <string>
#include <string_view>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// Formats a time to three significant digits, in the unit that suits it.
std::string duration_text(Picoseconds time);
/// Rounds to a whole number, and puts a comma between groups of three digits.
std::string amount_text(double amount);
std::string percent_text(double share);
/// Returns a number with its noun, as in "1 tick" or "2,000 ticks".
std::string counted(u64 number, std::string_view noun);

/// Returns the id by which the JSON report says how the run ended.
std::string ending_id(const RunResult& result);

/// Says how the run ended, in a sentence followed by a space. The result is empty if the program exited with
/// status 0.
std::string ending_text(const RunResult& result);

/// Sums up the run in a few sentences: how it ended if that was abnormal, what perf got of one event, and
/// what was wrong. The event is `chosen`, or else the one that fared worst.
std::string verdict(const RunPlan& plan, const RunResult& result, std::optional<std::size_t> chosen = {});

}  // namespace pmusim
