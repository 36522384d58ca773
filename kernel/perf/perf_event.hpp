#pragma once

#include <optional>

#include "base/journal.hpp"
#include "kernel/cpu_services.hpp"
#include "kernel/perf/event_attributes.hpp"

namespace pmusim {

class EventDriver;
class RingBuffer;

/// One open event.
struct PerfEvent {
    record::EventId id;
    EventAttributes attributes;
    EventDriver* driver = nullptr;
    /// Null if it only counts.
    RingBuffer* ring = nullptr;

    u64 count = 0;

    // The period: the core chooses it, and the driver counts it down.
    u64 period = 0;
    i64 period_left = 0;
    /// The period that was last loaded.
    u64 last_period = 0;

    // Frequency mode's latest observations.
    u64 count_at_tick = 0;
    Nanoseconds time_of_overflow = 0;

    bool throttled = false;
    /// The overflows since the tick with this number.
    u64 interrupts = 0;
    u64 interrupts_tick = 0;

    // The driver's.
    u32 code = 0;
    /// Bit n is set if the event has counter n.
    u32 counters = 0;
    u64 previous_reading = 0;
    bool stopped = true;
    std::optional<TimerId> timer;

    /// The highest of its counters, which interrupts for it.
    unsigned counter() const { return std::bit_width(counters) - 1; }
};

/// Begins the next period if the present one has run out, and says whether it had. What was overshot is taken
/// off the new period, unless that is a whole period or more.
inline bool renew_period(PerfEvent& event) {
    if (event.period_left > 0) {
        return false;
    }
    const auto period = static_cast<i64>(event.period);
    event.period_left = event.period_left <= -period ? period : event.period_left + period;
    event.last_period = event.period;
    return true;
}

}  // namespace pmusim
