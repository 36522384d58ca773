#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Handles the options that all ports share. A port with options of its own passes the others on to this.
Result prctl(Call& call);

}  // namespace pmusim::process::calls
