#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Sets the alternate signal stack from a stack_t, for sigaltstack and for a port's sigreturn. Returns the
/// error, or 0.
int change_alternate_stack(Call& call, StructReader reader);

}  // namespace pmusim::process::calls
