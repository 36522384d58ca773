#pragma once

#include "devices/timers/prescaler.hpp"

namespace pmusim {

/// Does the counting for a timer that counts down. It flags an event on reaching zero, and its next step
/// takes it to the reload value. Call catch_up() before anything else, because the other functions act at the
/// time of the last call.
class DownCounter {
public:
    struct Mode {
        bool runs = false;
        u64 ticks_per_step = 1;
        /// If the reload value is 0, the counter stops at zero.
        u32 reload = 0;
    };

    explicit DownCounter(Clock clock) : prescaler_(clock) {}

    void catch_up(Picoseconds now);
    void set_mode(const Mode& mode);

    u32 count() const { return count_; }
    /// Loads the count, and restarts the prescaler.
    void set_count(u32 count);

    bool has_event() const { return event_; }
    void clear_event() { event_ = false; }
    /// Returns when the count will next reach zero, or `never`.
    Picoseconds next_event() const;

private:
    Prescaler prescaler_;
    Mode mode_;
    u32 count_ = 0;
    bool event_ = false;
};

}  // namespace pmusim
