#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/common/event_attributes.hpp"
#include "kernel/common/perf_reading.hpp"

namespace pmusim {

/// A Measurement says what the perf tool opens before the command starts.
struct Measurement {
    std::vector<EventRequest> events;
    /// This is the size of each CPU's ring buffer. If it is set, the tool records: it opens each event once
    /// for each CPU, and fails if an event is refused.
    std::optional<u64> ring_bytes;
    /// If any CPUs are listed, the events count everything on them instead of following the command.
    std::vector<unsigned> cpus;
    /// The events also follow the threads and processes that the command makes.
    bool inherit = true;
    /// The tool reads the counts at this interval while the command runs.
    std::optional<Nanoseconds> interval;
};

/// Returns the id of the `index`th event on one CPU.
constexpr u64 event_id(u32 index, unsigned cpu, unsigned cpu_count) {
    return u64{index} * cpu_count + cpu + 1;
}

/// This is what the tool reads for one requested event.
struct EventReading : PerfReading {
    /// If the kernel refused to open the event, this is the reason.
    std::optional<std::string> refusal;

    bool was_counted() const { return !refusal && (time_running > 0 || raw_count > 0); }
};

}  // namespace pmusim
