#pragma once

#include <bit>
#include <type_traits>

#include "base/events.hpp"

namespace pmusim {

/// This type holds the events of a few instructions, such as those of one block.
using SmallEventCounts = EventArray<u32>;

/// This is an EventSet in the narrowest integer that has a bit for every event. The paths that run for each
/// block or instruction use it, so that they work on one word for as long as 64 bits are enough.
using CompactEventSet = std::conditional_t<event_count <= 64, u64, EventSet>;

constexpr CompactEventSet compact(EventSet events) {
    return static_cast<CompactEventSet>(events);
}

/// Returns the number of events in the set.
constexpr unsigned count_members(EventSet events) {
    return std::popcount(static_cast<u64>(events)) + std::popcount(static_cast<u64>(events >> 64));
}

/// These events count time, and none of them grows faster than `cycles` does. PMUSIM_EVENTS lists the events
/// that count time before `instructions`. `dual_issue_cycles` is left out because the second instruction of a
/// pair counts it without adding a cycle.
inline constexpr CompactEventSet time_events =
    compact((set_of(Event::instructions) - 1) & ~set_of(Event::dual_issue_cycles));

/// Does what EventArray::add() does, in a form that the compiler vectorises. The arrays must be distinct.
template <typename Total, typename Count>
void add_events(EventArray<Total>& __restrict totals, const EventArray<Count>& __restrict events) {
#pragma GCC unroll 128
    for (std::size_t event = 0; event < event_count; ++event) {
        totals.counts[event] += events.counts[event];
    }
}

}  // namespace pmusim
