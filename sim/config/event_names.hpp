#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/common/event_attributes.hpp"

namespace pmusim {

/// The type and config of an event that perf names the same on every machine.
using GenericEvent = std::pair<EventAttributes::Type, u64>;

/// Takes perf's aliases too.
std::optional<GenericEvent> find_generic_event(std::string_view name);

/// The usual name of each.
const std::vector<std::string>& generic_event_names();

}  // namespace pmusim
