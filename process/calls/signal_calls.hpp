#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Sets the alternate signal stack from a stack_t, for sigaltstack and for a port's sigreturn. Returns the
/// error, or 0.
int change_alternate_stack(Call& call, StructReader reader);

/// Sends a signal for a guest, with the checks that kill makes. Throws ESRCH if the target is null.
Result send_to_process(Call& call, Process* target, const SignalInfo& info);

}  // namespace pmusim::process::calls
