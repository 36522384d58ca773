#pragma once

#include "sim/analysis/run.hpp"

namespace pmusim {

/// Changes the events that the plan's kernel would refuse in the ways that perf does, and lists the changes
/// in the measurement. It always starts from the events that were asked for, so call it again after changing
/// the plan's machine. Models perf's `record_opts__config_freq` and `evsel__fallback`.
void apply_fallbacks(RunPlan& plan);

}  // namespace pmusim
