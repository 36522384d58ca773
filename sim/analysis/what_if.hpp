#pragma once

#include <functional>

#include "sim/analysis/confirmation.hpp"
#include "sim/analysis/variation.hpp"

namespace pmusim {

using Rerun = std::function<std::vector<RunDigest>(const std::vector<Variation>&)>;

/// Returns the findings of a run, each tested by a rerun without its cause.
///
/// Faults are switched off first, until no more come to light, because one fault can hide another and can
/// cause symptoms that are not its own. Whatever still does harm after that is put down to how perf works.
std::vector<Finding> tested_findings(const RunPlan& plan, const RunResult& result, const Rerun& rerun);

}  // namespace pmusim
