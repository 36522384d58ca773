#pragma once

#include <string>
#include <string_view>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// To three digits, in the unit that suits it.
std::string duration_text(Picoseconds time);
/// Rounded, with a comma every three digits.
std::string amount_text(double amount);
std::string percent_text(double share);
/// "1 tick", "2,000 ticks".
std::string counted(u64 number, std::string_view noun);

/// How the run ended, as the JSON has it.
std::string ending_id(const RunResult& result);

/// How the run ended, as a sentence with a space after it. It is empty for a program that exited with status
/// 0.
std::string ending_text(const RunResult& result);

/// The result in a few sentences: how the run ended if not well, what came of the `chosen` event or else of
/// the one that fared worst, and why.
std::string verdict(const RunPlan& plan, const RunResult& result, std::optional<std::size_t> chosen = {});

}  // namespace pmusim
