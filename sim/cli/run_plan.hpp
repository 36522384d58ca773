#pragma once

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"

namespace pmusim {

/// These return the options that plan_run(), plan_stat() and plan_record() read.
OptionGroup simulation_options();
OptionGroup target_options();
OptionGroup counting_options();
OptionGroup sampling_options();

EngineKind read_engine(const CommandLine& line);
Picoseconds read_max_time(const CommandLine& line);

RunPlan plan_run(const CommandLine& line);
RunPlan plan_stat(const CommandLine& line);
RunPlan plan_record(const CommandLine& line);

}  // namespace pmusim
