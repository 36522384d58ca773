#pragma once

#include "kernel/perf/event_request.hpp"
#include "sim/config/machine.hpp"

namespace pmusim {

/// Appends the events of a list in perf's syntax, as -e takes it. Throws if the syntax is wrong or the core
/// has no such event. It does not check whether the kernel would open the events.
void parse_events(std::string_view list, const CoreDescription& core, std::vector<EventRequest>& events);

}  // namespace pmusim
