#pragma once

#include <optional>
#include <string>

#include "process/tasks/context.hpp"

namespace pmusim::process {

/// If the undefined instruction that has just trapped uses the PMU, returns why it may not and what would
/// work.
std::optional<std::string> explain_refused_pmu_access(const Context& context);

}  // namespace pmusim::process
