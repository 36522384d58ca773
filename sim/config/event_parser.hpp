#pragma once

#include "kernel/common/event_attributes.hpp"
#include "sim/config/machine.hpp"

namespace pmusim {

/// Appends the events of a list in perf's syntax, as -e takes it. Throws if it is wrong or names no event of
/// this core; whether the kernel would open them is not its business.
void parse_events(std::string_view list, const CoreDescription& core, std::vector<EventRequest>& events);

}  // namespace pmusim
