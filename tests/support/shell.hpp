#pragma once

#include <string>

#include "tests/support/command.hpp"

namespace pmusim::test {

/// Runs a bash script in `scratch`. In the script, $0 is the path of pmusim.
CommandResult run_script(const Scratch& scratch, const std::string& script);
/// Runs a script as `run_script` does, and throws unless it succeeds.
CommandResult run_script_checked(const Scratch& scratch, const std::string& script);

}  // namespace pmusim::test
