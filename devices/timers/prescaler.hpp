#pragma once

#include "base/clock.hpp"

namespace pmusim {

/// Divides a timer's clock. The timer takes one step for every `divisor` ticks, counted from the last
/// restart. Call catch_up() before anything else, because the other functions act at the time of the last
/// call.
class Prescaler {
public:
    explicit Prescaler(Clock clock) : clock_(clock) {}

    /// Returns the steps since the last call, which are none while the prescaler is stopped.
    u64 catch_up(Picoseconds now) {
        tick_ = clock_.tick_at(now);
        if (!runs_) {
            return 0;
        }
        const u64 steps = (tick_ - last_step_tick_) / divisor_;
        last_step_tick_ += steps * divisor_;
        return steps;
    }

    /// Restarts the prescaler if either setting changes.
    void configure(bool runs, u64 divisor) {
        if (runs != runs_ || divisor != divisor_) {
            restart();
        }
        runs_ = runs;
        divisor_ = divisor;
    }

    /// Drops the ticks since the last step, so that the next step takes a whole `divisor` of them.
    void restart() { last_step_tick_ = tick_; }

    /// Returns when `steps` more steps will have been taken, or `never` if the prescaler is stopped or that
    /// time is out of range.
    Picoseconds time_after(u64 steps) const {
        const u128 tick = last_step_tick_ + u128{steps} * divisor_;
        return !runs_ || tick > never ? never : clock_.time_of(static_cast<u64>(tick));
    }

private:
    Clock clock_;
    bool runs_ = false;
    u64 divisor_ = 1;
    u64 tick_ = 0;
    /// The last step or restart was at this tick.
    u64 last_step_tick_ = 0;
};

}  // namespace pmusim
