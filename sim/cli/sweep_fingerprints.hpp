#pragma once

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"
#include "sim/config/sweep.hpp"

namespace pmusim {

/// This version's, and then those that earlier ones gave the same sweep. Each stands for all that decides the
/// rows, and for nothing else: not the shard, the workers or the host. `plan` is that of one of the runs.
std::vector<u64> fingerprints(const Sweep& sweep, const Arguments& command, const RunPlan& plan);

}  // namespace pmusim
