#pragma once

#include <array>

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Creates a pipe, and returns the descriptors of its read end and its write end. `flags` are the host's.
std::array<int, 2> open_pipe(Call& call, int flags);

}  // namespace pmusim::process::calls
