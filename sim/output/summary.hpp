#pragma once

#include <string>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// Returns a table of each event's delivered and expected samples, with notes on throttling and lost records.
std::string record_summary(const RunPlan& plan, const RunResult& result);
/// Returns a table like /proc/interrupts. It has the PMU's interrupts, and any others that were taken or
/// missed.
std::string interrupt_summary(const RunResult& result);

}  // namespace pmusim
