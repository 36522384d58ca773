#pragma once

#include "process/calls/user_buffers.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

// These two do what read and write do on the socket in argument 0. `flags` are those of recv and send.
Result read_socket(Call& call, UserBuffers buffers, int flags);
Result write_socket(Call& call, UserBuffers buffers, int flags);

}  // namespace pmusim::process::calls
