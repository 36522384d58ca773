#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/diagnose/text/scanning.hpp"

namespace pmusim::diagnose {

/// Returns the command of perf or simpleperf that was typed on the current line, with its continuation lines.
/// A sentence that only mentions one gives nothing, unless the output follows at once.
std::optional<std::string> find_perf_command(Lines lines);

/// Returns whether the command is a `stat` with -a or -C.
bool counts_whole_cpus(std::string_view command);

}  // namespace pmusim::diagnose
