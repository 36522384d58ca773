#pragma once

#include "sim/analysis/run.hpp"
#include "sim/run/run_hooks.hpp"

namespace pmusim {

/// Without a time limit, the children that outlive the command get this long to finish.
inline constexpr Picoseconds time_for_children = 10 * picoseconds_per_second;

/// Builds the machine and runs the command to its end. SystemC allows this once in a process. Throws
/// if the command cannot start. A later failure ends the run, and is in the result.
RunResult simulate(const RunPlan& plan, Journal& journal, const RunHooks& hooks);

}  // namespace pmusim
