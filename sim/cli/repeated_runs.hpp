#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/output/stat_summary.hpp"

namespace pmusim {

/// Makes `count` runs of `stat -r` one after the other, with the seeds from the plan's upwards, and returns
/// those that came to their end. Each has a process of its own, so this process can still make the last run.
/// `print` gets the lines of -I. Throws if a run fails.
std::vector<StatRun> repeat_run(const RunPlan& plan, u64 count, const StatLayout& layout,
                                const IntervalPrinter::Print& print);

}  // namespace pmusim
