#pragma once

#include <vector>

#include "kernel/perf/measurement.hpp"

namespace pmusim {

/// These are the events of a recording, with the attributes that lay out their records. The ring buffers and
/// perf.data both go by them.
struct RecordedEvents {
    /// The measurement's events come first, in their order. A `dummy` event may follow them.
    std::vector<EventRequest> events;
    /// This event gets the side-band records. perf calls it the tracking event.
    u32 tracking = 0;
};

/// Adds the fields that depend on the rates, the target and the other events. Models perf's `record__open`
/// and `evlist__config`.
RecordedEvents recorded_events(const Measurement& measurement);

}  // namespace pmusim
