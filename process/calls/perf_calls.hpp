#pragma once

#include "process/tasks/call.hpp"

// The calls by which a guest opens and controls perf events.
namespace pmusim::process {

/// Those that the calling task has opened.
void set_own_events_enabled(Call& call, bool enabled);

}  // namespace pmusim::process
