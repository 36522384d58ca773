#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/common/event_attributes.hpp"
#include "kernel/common/perf_reading.hpp"

namespace pmusim {

/// What the perf tool opens before the command starts.
struct Measurement {
    std::vector<EventRequest> events;
    /// The size of each CPU's ring buffer. With one, the tool records: it opens each event once for each CPU,
    /// and gives up at an event that is refused.
    std::optional<u64> ring_bytes;
    /// With any, the events count all that these CPUs do, instead of following the command.
    std::vector<unsigned> cpus;
    /// The events also follow the threads and processes that the command makes.
    bool inherit = true;
    /// How often the tool reads the counts while the command runs.
    std::optional<Nanoseconds> interval;
};

/// The id of the `index`th event on one CPU.
constexpr u64 event_id(u32 index, unsigned cpu, unsigned cpu_count) {
    return u64{index} * cpu_count + cpu + 1;
}

/// What the tool reads for one requested event.
struct EventReading : PerfReading {
    /// Why the kernel would not open it.
    std::optional<std::string> refusal;

    bool was_counted() const { return !refusal && (time_running > 0 || raw_count > 0); }
};

}  // namespace pmusim
