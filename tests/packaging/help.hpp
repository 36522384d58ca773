#pragma once

#include <map>
#include <set>
#include <string>

#include "tests/support/command.hpp"

namespace pmusim::test {

/// Returns each command that `pmusim --help` lists, with every spelling of the options that its own help
/// gives.
std::map<std::string, std::set<std::string>> commands_in_help(const Scratch& scratch);

}  // namespace pmusim::test
