#pragma once

#include <memory>

#include "sim/config/machine.hpp"
#include "sim/run/run_debugger.hpp"

namespace pmusim {

/// Lets gdb debug a run on these cores, through a port of the loopback interface; 0 takes any free one. It
/// listens at once, and throws if it cannot.
std::unique_ptr<RunDebugger> make_gdb_server(const CoreDescription& core, u16 port);

}  // namespace pmusim
