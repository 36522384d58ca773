#pragma once

#include <optional>
#include <string>

#include "process/tasks/context.hpp"

namespace pmusim::process {

/// If the instruction that has just been refused uses the PMU, this says why it may not, and what would work.
std::optional<std::string> explain_refused_pmu_access(const Context& context);

}  // namespace pmusim::process
