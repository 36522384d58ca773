#pragma once

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"

namespace pmusim {

/// These return the options that plan_stat() and plan_record() read.
OptionGroup target_options();
OptionGroup counting_options();
OptionGroup sampling_options();

RunPlan plan_stat(const CommandLine& line);
RunPlan plan_record(const CommandLine& line);

}  // namespace pmusim
