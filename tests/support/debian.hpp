#pragma once

#include <string>

#include "tests/support/command.hpp"

namespace pmusim::test {

/// Returns the folder of a Debian root that has BusyBox. For arm64 and armhf it also has Python, bash, dash,
/// coreutils, make and hackbench. All tests share the root, so none may change it.
std::string debian_root(const Scratch& scratch, const std::string& architecture);

}  // namespace pmusim::test
