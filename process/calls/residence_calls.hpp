#pragma once

#include "process/tasks/call.hpp"

// The handlers that ask about pages being present. No page is ever swapped out.
namespace pmusim::process::calls {

Result mlock(Call& call);
/// For the other calls that lock or unlock, which leave nothing to do.
Result keep_in_memory(Call& call);
Result mincore(Call& call);

}  // namespace pmusim::process::calls
