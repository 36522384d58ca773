#pragma once

#include "process/tasks/call.hpp"

// What poll, select and epoll share.
namespace pmusim::process::calls {

/// Sets the signal mask for the wait, unless the address is 0.
void mask_from(Call& call, u64 address, u64 size);
/// From an argument, in which a negative timeout is none.
Nanoseconds deadline_in_milliseconds(Call& call, unsigned index);
/// Ends the call with the number of files that are ready, unless it is to wait for one.
Result answer_or_wait(Call& call, u64 ready, Nanoseconds deadline);

}  // namespace pmusim::process::calls
