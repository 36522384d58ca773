#include "base/systemc.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace pmusim {
namespace {

// Global, as the SystemC simulation that the alarms belong to is.
std::vector<const Alarm*>& all_alarms() {
    static std::vector<const Alarm*> alarms;
    return alarms;
}

/// Alarm::next(), if it is still to come.
Picoseconds next_alarm = 0;

/// The time that has been reached without telling SystemC.
Picoseconds passed_quietly = 0;

Picoseconds time_stamp() {
    return sc_core::sc_get_curr_simcontext()->time_stamp().value();
}

}  // namespace

Picoseconds systemc_now() {
    return std::max(time_stamp(), passed_quietly);
}

bool wait_until(Picoseconds time) {
    // So that sc_start() returns when it should, more or less, even if no other process ever has work.
    constexpr Picoseconds longest_quiet = picoseconds_per_second / 100;
    const Picoseconds stretch = time - time_stamp();
    if (stretch < longest_quiet && stretch < sc_core::sc_time_to_pending_activity().value()) {
        passed_quietly = time;
        return false;
    }
    sc_core::wait(to_sc_time(stretch));
    return true;
}

int run_systemc_main(int argc, char** argv) {
    setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
    return sc_core::sc_elab_and_sim(argc, argv);
}

Alarm::Alarm() {
    all_alarms().push_back(this);
}

Alarm::~Alarm() {
    std::erase(all_alarms(), this);
    next_alarm = 0;
}

void Alarm::set(Picoseconds time) {
    time_ = time;
    next_alarm = 0;
    event_.cancel();
    if (time != never) {
        event_.notify(to_sc_time(time > systemc_now() ? time - time_stamp() : 0));
    }
}

Picoseconds Alarm::next() {
    const Picoseconds now = systemc_now();
    if (next_alarm <= now) {
        next_alarm = never;
        for (const Alarm* alarm : all_alarms()) {
            if (alarm->time_ > now) {
                next_alarm = std::min(next_alarm, alarm->time_);
            }
        }
    }
    return next_alarm;
}

}  // namespace pmusim
