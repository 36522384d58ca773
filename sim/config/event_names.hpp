#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/perf/event_request.hpp"

namespace pmusim {

/// Holds the perf_event_attr type and config of one of perf's generic events.
using GenericEvent = std::pair<EventAttributes::Type, u64>;

/// Looks an event up by its name or by one of perf's aliases for it.
std::optional<GenericEvent> find_generic_event(std::string_view name);

/// Returns the canonical name of each generic event.
const std::vector<std::string>& generic_event_names();

/// Returns all the names of a hardware or software event, as `perf list` gives them. A cache event has too
/// many, so only `name` is returned for it.
std::vector<std::string_view> spellings_of(std::string_view name);

/// The names are in the order of ToolEvent, without `none`.
inline constexpr std::array<std::string_view, 3> tool_event_names = {"duration_time", "user_time",
                                                                     "system_time"};

/// Returns ToolEvent::none if no tool event has the name.
ToolEvent find_tool_event(std::string_view name);

}  // namespace pmusim
