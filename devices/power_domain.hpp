#pragma once

#include <functional>
#include <utility>

#include "base/clock.hpp"

namespace pmusim {

/// Models a power domain that switches off once every core has been in standby for `sleeps_after`, and on
/// again when the first core wakes. No core can access its devices in between, so they are reset only at the
/// wake-up.
class PowerDomain {
public:
    using LoseState = std::function<void()>;

    PowerDomain(unsigned cores, Picoseconds sleeps_after, LoseState lose_state)
        : awake_cores_(cores), sleeps_after_(sleeps_after), lose_state_(std::move(lose_state)) {}

    void core_sleeps(Picoseconds now) {
        --awake_cores_;
        switches_off_ = now + sleeps_after_;
    }

    void core_wakes(Picoseconds now) {
        if (awake_cores_++ == 0 && now >= switches_off_) {
            lose_state_();
        }
    }

private:
    unsigned awake_cores_;
    Picoseconds sleeps_after_;
    LoseState lose_state_;
    Picoseconds switches_off_ = never;
};

}  // namespace pmusim
