#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Sets the signal mask for the length of the wait, from the sigset_t at `address`. Does nothing if the
/// address is 0.
void set_wait_mask(Call& call, u64 address, u64 size);
/// Returns the deadline for a timeout in milliseconds in argument `index`. A negative timeout never expires.
Nanoseconds deadline_in_milliseconds(Call& call, unsigned index);
/// Ends the call with the number of ready files, or blocks it if none is ready and the deadline is still
/// ahead.
Result finish_or_block(Call& call, u64 ready, Nanoseconds deadline);

}  // namespace pmusim::process::calls
