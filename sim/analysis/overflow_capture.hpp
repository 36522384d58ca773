#pragma once

#include <optional>

#include "kernel/common/journal.hpp"
#include "pmu/inspection.hpp"

namespace pmusim {

/// A driver's write to a counter.
struct CounterLoad {
    Picoseconds when = never;
    RegisterValue value;
    /// The counter below, if the two are chained.
    std::optional<RegisterValue> low_half;
    /// Empty if the counter is the program's own.
    std::optional<record::CounterLoaded> purpose;
};

/// What was seen of one overflow. Each time is `never` until it happens.
struct OverflowCapture {
    unsigned cpu = 0;
    unsigned counter = 0;
    CounterLoad armed;
    Picoseconds overflowed = never;
    RegisterValue overflowed_count;
    /// When each hop of the path was reached, as far as it got.
    std::vector<Picoseconds> hops;
    /// The PMU's, and then the path's gauges, in order. Empty until the lines have settled.
    std::vector<RegisterValue> pmu_registers;
    std::vector<u32> gauges;
    Picoseconds signalled = never;
    unsigned signalled_cpu = 0;
    Picoseconds taken = never;
    u32 taken_line = 0;
    Picoseconds withdrawn = never;
    /// The PMU's handler read the counter for this overflow.
    Picoseconds found = never;
    CounterLoad reloaded;
    /// The counter was stopped or reloaded, or the run ended.
    Picoseconds waited_until = never;
    /// The handler found the event's next overflow, so no later sample is this one's.
    Picoseconds superseded = never;
    Picoseconds sampled = never;
    record::Sample sample;

    bool is_waiting() const { return waited_until == never; }
    bool is_served() const { return taken != never || found != never; }
    Picoseconds wait() const { return waited_until - overflowed; }
    bool is_of(const record::EventId& event) const {
        return armed.purpose && armed.purpose->event.stream == event.stream;
    }
    /// Its place among the user's events, unless the counter is the program's own.
    std::optional<u32> event() const {
        return armed.purpose ? std::optional(armed.purpose->event.index) : std::nullopt;
    }
};

}  // namespace pmusim
