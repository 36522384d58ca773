#pragma once

#include <vector>

#include "kernel/perf/event_context.hpp"

namespace pmusim {

/// Returns the sum of an event and all its copies, as of when each was last brought up to date. Models
/// Linux's `__perf_event_read_value`.
inline PerfReading total_reading(const PerfEvent& event) {
    PerfReading total = event.own_reading();
    total.add(event.exited_copies);
    for (const std::shared_ptr<PerfEvent>& copy : event.copies) {
        total.add(copy->own_reading());
    }
    return total;
}

/// Returns the event alone, or with PERF_FORMAT_GROUP its whole group, with the leader first.
inline std::vector<PerfEvent*> events_read_with(PerfEvent& event) {
    const std::list<PerfEvent*>& group = event.group->members;
    const bool reads_group = (event.attributes.read_format & PERF_FORMAT_GROUP) != 0;
    return reads_group ? std::vector(group.begin(), group.end()) : std::vector{&event};
}

/// Returns what a read of the event gives, as of when its counts were last brought up to date.
inline std::vector<CountValue> count_values(PerfEvent& event) {
    std::vector<CountValue> values;
    for (const PerfEvent* member : events_read_with(event)) {
        values.push_back({total_reading(*member), member->id.id, member->output->lost_records(*member)});
    }
    return values;
}

}  // namespace pmusim
