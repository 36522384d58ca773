#pragma once

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"

namespace pmusim {

/// Returns the options that plan_run() reads.
OptionGroup simulation_options();

EngineKind read_engine(const CommandLine& line);
Picoseconds read_max_time(const CommandLine& line);

RunPlan plan_run(const CommandLine& line);

}  // namespace pmusim
