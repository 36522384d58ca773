#pragma once

#include <string>
#include <vector>

#include "sim/analysis/what_if.hpp"

namespace pmusim {

/// Returns the causes for which the kernel refused an event, so that perf gave up with `failure` before the
/// program began. A cause is named if a rerun without it gets past that failure.
std::vector<Finding> findings_of_refusal(const RunPlan& plan, const std::string& failure, const Rerun& rerun);

}  // namespace pmusim
