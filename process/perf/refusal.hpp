#pragma once

#include "kernel/perf/event_driver.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process {

/// Fails the system call with the refusal's error number, and tells the user the reason, which the guest
/// cannot see.
[[noreturn]] void refuse_event(Call& call, const Refusal& refusal);

}  // namespace pmusim::process
