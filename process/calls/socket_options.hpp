#pragma once

#include <optional>

#include "process/sockets/socket.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

Result setsockopt(Call& call);
Result getsockopt(Call& call);
/// Handles the ioctl requests that only sockets have. `request` uses the host's numbering.
Result control_socket(Call& call, Socket& socket, int request);

}  // namespace pmusim::process::calls
