#pragma once

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"
#include "sim/output/perf_data.hpp"

namespace pmusim {

/// Returns what the writer of perf.data needs to know about a plan of plan_record().
RecordingSettings recording_settings(const CommandLine& line, const RunPlan& plan);

}  // namespace pmusim
