#pragma once

#include <string_view>
#include <vector>

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"

namespace pmusim {

// These functions return the options that plan_stat() and plan_record() read.
OptionGroup target_options();
OptionGroup counting_options();
OptionGroup sampling_options();
OptionGroup sample_field_options();

RunPlan plan_stat(const CommandLine& line);
RunPlan plan_record(const CommandLine& line);

/// Plans what `stat` and `record` have in common: the run, the target, the delay and the events. `defaults`
/// lists the events for a command line without -e, and `more` those that follow in any case.
RunPlan plan_measurement(const CommandLine& line, std::string_view defaults, std::string_view more = "");

/// Returns an option's value, which is in milliseconds and at least `least` of them.
std::optional<Nanoseconds> read_milliseconds(const CommandLine& line, const std::string& option, u64 least);

}  // namespace pmusim
