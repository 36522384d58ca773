#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "kernel/perf/event_attributes.hpp"

namespace pmusim {

/// What the perf tool opens on the command before it starts.
struct Measurement {
    std::vector<EventRequest> events;
    /// The size of each CPU's ring buffer. With one, the tool records: it opens each event once for each CPU,
    /// and gives up at an event that is refused.
    std::optional<u64> ring_bytes;
};

/// The id of the `index`th event on one CPU.
constexpr u64 event_id(u32 index, unsigned cpu, unsigned cpu_count) {
    return u64{index} * cpu_count + cpu + 1;
}

/// What the tool reads at the end, for one requested event.
struct EventReading {
    /// Why the kernel would not open it.
    std::optional<std::string> refusal;
    u64 raw_count = 0;
    Nanoseconds time_enabled = 0;
    Nanoseconds time_running = 0;
    /// What really happened while it was enabled.
    u64 true_count = 0;

    bool was_counted() const { return !refusal && (time_running > 0 || raw_count > 0); }
    /// The estimate for the whole time, rounded to nearest.
    u64 scaled_count() const {
        if (time_running == 0) {
            return raw_count;
        }
        return static_cast<u64>((u128{raw_count} * time_enabled + time_running / 2) / time_running);
    }
};

}  // namespace pmusim
