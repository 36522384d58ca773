#pragma once

#include <functional>

#include "sim/analysis/confirmation.hpp"
#include "sim/analysis/variation.hpp"

namespace pmusim {

using Rerun = std::function<std::vector<RunDigest>(const std::vector<Variation>&)>;

/// The findings of a run, each tested by running again without its cause.
///
/// Faults are mended first, until no more come to light: one can hide another, and can cause symptoms that
/// are not its own. What still does harm then is put down to how perf works.
std::vector<Finding> tested_findings(const RunPlan& plan, const RunResult& result, const Rerun& rerun);

}  // namespace pmusim
