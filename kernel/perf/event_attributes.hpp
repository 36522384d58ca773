#pragma once

#include <string>

#include "base/events.hpp"

namespace pmusim {

enum class SoftwareEvent : u8 { cpu_clock, task_clock, page_faults, context_switches, cpu_migrations };

/// The level to which an occurrence belongs.
constexpr Level level_of(SoftwareEvent event) {
    return event == SoftwareEvent::page_faults ? Level::user : Level::kernel;
}

/// What is asked of perf_event_open. The numbers are those of Linux's interface.
struct EventAttributes {
    enum class Type : u32 { hardware = 0, software = 1, cache = 3, raw = 4 };

    Type type = Type::hardware;
    u64 config = 0;
    Levels levels;
    bool pinned = false;
    /// At most one of these is not 0. With neither, the event only counts.
    u64 period = 0;
    u64 frequency = 0;
    u64 config1 = 0;

    /// The arm64 driver's term `long`: a counter of 64 bits.
    static constexpr u64 config1_long = bit(0);
    bool asks_for_long() const { return (config1 & config1_long) != 0; }
    bool samples() const { return period != 0 || frequency != 0; }
    /// It counts nanoseconds.
    bool is_clock() const {
        return type == Type::software && config <= static_cast<u64>(SoftwareEvent::task_clock);
    }
};

/// An event that the user asked for.
struct EventRequest {
    /// As typed.
    std::string name;
    EventAttributes attributes;
    /// The index of its group's first event, which is its own if it stands alone.
    u32 leader = 0;
};

}  // namespace pmusim
