#pragma once

#include <string>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// The counts, laid out as `perf stat` does.
std::string stat_summary(const RunPlan& plan, const RunResult& result);
/// The same as `perf stat -x` gives it.
std::string separated_stat_summary(const RunPlan& plan, const RunResult& result,
                                   const std::string& separator);
/// Each event's samples, beside those expected.
std::string record_summary(const RunPlan& plan, const RunResult& result);
/// The lines that were taken, laid out as /proc/interrupts does.
std::string interrupt_summary(const RunResult& result);

}  // namespace pmusim
