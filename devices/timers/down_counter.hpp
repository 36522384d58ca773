#pragma once

#include "base/clock.hpp"

namespace pmusim {

/// The heart of a timer that counts down. It flags an event on reaching zero, and its next step takes it to
/// the reload value. Call catch_up() before reading or changing anything: the rest works at that time.
class DownCounter {
public:
    struct Mode {
        bool runs = false;
        u64 ticks_per_step = 1;
        /// With 0, it stops at zero.
        u32 reload = 0;
    };

    explicit DownCounter(Clock clock) : clock_(clock) {}

    void catch_up(Picoseconds now);
    void set_mode(const Mode& mode);

    u32 count() const { return count_; }
    /// The prescaler starts afresh.
    void set_count(u32 count);

    bool has_event() const { return event_; }
    void clear_event() { event_ = false; }
    Picoseconds next_event() const;

private:
    Clock clock_;
    Mode mode_;
    u32 count_ = 0;
    u64 tick_ = 0;
    u64 count_tick_ = 0;  // the clock edge at which the count became `count_`
    bool event_ = false;
};

}  // namespace pmusim
