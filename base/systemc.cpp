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

}  // namespace

int run_systemc_main(int argc, char** argv) {
    setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
    return sc_core::sc_elab_and_sim(argc, argv);
}

Alarm::Alarm() {
    all_alarms().push_back(this);
}

Alarm::~Alarm() {
    std::erase(all_alarms(), this);
}

void Alarm::set(Picoseconds time) {
    time_ = time;
    event_.cancel();
    if (time != never) {
        const Picoseconds now = systemc_now();
        event_.notify(to_sc_time(time > now ? time - now : 0));
    }
}

Picoseconds Alarm::next() {
    const Picoseconds now = systemc_now();
    Picoseconds earliest = never;
    for (const Alarm* alarm : all_alarms()) {
        if (alarm->time_ > now) {
            earliest = std::min(earliest, alarm->time_);
        }
    }
    return earliest;
}

}  // namespace pmusim
