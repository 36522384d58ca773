#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/common/event_attributes.hpp"

namespace pmusim {

/// Holds the perf_event_attr type and config of one of perf's generic events.
using GenericEvent = std::pair<EventAttributes::Type, u64>;

/// Looks an event up by its name or by one of perf's aliases for it.
std::optional<GenericEvent> find_generic_event(std::string_view name);

/// Returns the canonical name of each generic event.
const std::vector<std::string>& generic_event_names();

}  // namespace pmusim
