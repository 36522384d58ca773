#pragma once

#include <memory>

#include "sim/cli/command_line.hpp"
#include "sim/run/run_debugger.hpp"

namespace pmusim {

/// --gdb.
OptionGroup debugging_options();

/// Null if the command line asks for none.
std::unique_ptr<RunDebugger> debugger_for(const CommandLine& line, const Machine& machine);

}  // namespace pmusim
