#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Enables or disables the events that the calling task opened. Models Linux's `perf_event_task_enable` and
/// `perf_event_task_disable`.
void set_own_events_enabled(Call& call, bool enabled);

}  // namespace pmusim::process::calls
