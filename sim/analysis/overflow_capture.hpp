#pragma once

#include <optional>

#include "kernel/common/journal.hpp"
#include "pmu/inspection.hpp"

namespace pmusim {

/// This records a write to a counter.
struct CounterLoad {
    Picoseconds when = never;
    RegisterValue value;
    /// If two counters are chained, this is the value of the lower one.
    std::optional<RegisterValue> low_half;
    /// This is the driver's journal record for the write. It is empty if the program drives the counter
    /// itself.
    std::optional<record::CounterLoaded> purpose;
};

/// A capture records what happened to one overflow. Each time is `never` until that step happens.
struct OverflowCapture {
    unsigned cpu = 0;
    unsigned counter = 0;
    CounterLoad armed;
    Picoseconds overflowed = never;
    RegisterValue overflowed_count;
    /// This has the time at which the interrupt reached each hop of its path, as far as it got.
    std::vector<Picoseconds> hops;
    /// These are the values of the PMU's registers, and of the path's status registers in order. Both are
    /// empty until the lines have settled.
    std::vector<RegisterValue> pmu_registers;
    std::vector<u32> status_values;
    Picoseconds signalled = never;
    unsigned signalled_cpu = 0;
    Picoseconds taken = never;
    u32 taken_line = 0;
    Picoseconds withdrawn = never;
    /// At this time the PMU's handler read the counter for this overflow.
    Picoseconds found = never;
    CounterLoad reloaded;
    /// At this time the counter was stopped or reloaded, or the run ended.
    Picoseconds waited_until = never;
    /// At this time the handler found the event's next overflow, so no later sample belongs to this one.
    Picoseconds superseded = never;
    Picoseconds sampled = never;
    record::Sample sample;

    bool is_waiting() const { return waited_until == never; }
    bool is_served() const { return taken != never || found != never; }
    Picoseconds wait() const { return waited_until - overflowed; }
    bool is_of(const record::EventId& event) const {
        return armed.purpose && armed.purpose->event.stream == event.stream;
    }
    /// Returns the event's index among those that the user asked for, or nothing if the program drives the
    /// counter itself.
    std::optional<u32> event() const {
        return armed.purpose ? std::optional(armed.purpose->event.index) : std::nullopt;
    }
};

}  // namespace pmusim
