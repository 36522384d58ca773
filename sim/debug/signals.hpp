#pragma once

#include <optional>

// The remote protocol has numbers of its own for signals.
namespace pmusim::debug {

int to_gdb_signal(int host);
std::optional<int> to_host_signal(int gdb);

}  // namespace pmusim::debug
