#pragma once

#include "tests/support/command.hpp"

namespace pmusim::test {

/// Returns the path of the program under test.
std::string pmusim_path();

CommandResult run_pmusim(const Scratch& scratch, std::vector<std::string> arguments,
                         std::string_view input = "");

}  // namespace pmusim::test
