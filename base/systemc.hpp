#pragma once

// The one place that includes SystemC, and that joins its time to ours.

#include <systemc>
#include <tlm>

#include "base/clock.hpp"

namespace pmusim {

/// An interrupt or trigger level.
using Line = sc_core::sc_signal<bool>;

/// The present. SystemC's resolution must be the default of one picosecond. Its own time stamp may lag behind
/// this, by a stretch in which it had nothing to do.
Picoseconds systemc_now();

/// For a thread, in place of SystemC's wait for a time. If nothing else is due by then, it makes no switch to
/// SystemC's scheduler, and returns false.
bool wait_until(Picoseconds time);

inline sc_core::sc_time to_sc_time(Picoseconds time) {
    return sc_core::sc_time::from_value(time);
}

/// Calls sc_main, without SystemC's banner.
int run_systemc_main(int argc, char** argv);

/// A device's next timed action. Cores run ahead of SystemC's time, but never past an alarm, so a device that
/// acts later must use one instead of a timed notification of its own.
class Alarm {
public:
    Alarm();
    ~Alarm();
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;

    /// Replaces the earlier time. `never` cancels; a time already past rings in the next delta cycle.
    void set(Picoseconds time);
    const sc_core::sc_event& event() const { return event_; }

    /// The earliest time after the present at which any alarm rings, or `never`.
    static Picoseconds next();

private:
    sc_core::sc_event event_;
    Picoseconds time_ = never;
};

}  // namespace pmusim
