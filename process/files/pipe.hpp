#pragma once

#include <array>

#include "process/files/open_file.hpp"

namespace pmusim::process {

/// Returns the read end and the write end of a new pipe. The pipe lives in the model, so that waiting on it
/// takes simulated time.
std::array<std::shared_ptr<OpenFile>, 2> make_pipe(int status_flags);

}  // namespace pmusim::process
