#pragma once

#include "kernel/perf/event_driver.hpp"
#include "process/tasks/call.hpp"

// The calls by which a guest opens and controls perf events.
namespace pmusim::process {

/// Fails the call, and gives the user the reason, which the error number alone does not.
[[noreturn]] void refuse_event(Call& call, const Refusal& refusal);

/// Those that the calling task has opened.
void set_own_events_enabled(Call& call, bool enabled);

}  // namespace pmusim::process
