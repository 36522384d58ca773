#pragma once

#include "kernel/perf/event_driver.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process {

/// Fails the call, and gives the user the reason, which the error number alone does not.
[[noreturn]] void refuse_event(Call& call, const Refusal& refusal);

}  // namespace pmusim::process
