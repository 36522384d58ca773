#pragma once

#include <array>

#include "process/files/open_file.hpp"

namespace pmusim::process {

/// The end for reading and the end for writing. They live in the model, so that waiting on one takes
/// simulated time.
std::array<std::shared_ptr<OpenFile>, 2> make_pipe(int status_flags);

}  // namespace pmusim::process
