#pragma once

#include <vector>

#include "sim/cli/command_line.hpp"

namespace pmusim {

// These functions return the options of perf 6.1 that change nothing in pmusim. The first group has those
// that ask for what happens anyway, and the others have those that are refused.
std::vector<OptionGroup> other_stat_options();
std::vector<OptionGroup> other_record_options();

}  // namespace pmusim
