#pragma once

#include "sim/cli/command_line.hpp"

namespace pmusim {

/// Returns --log and --log-file.
OptionGroup logging_options();

/// Starts the log if the command line asks for one. Throws at a wrong SPEC, or a file that cannot be opened.
void start_requested_log(const CommandLine& line);

}  // namespace pmusim
