// How a core runs user code: in slices, and by turns while other cores are busy.

#include <algorithm>
#include <utility>

#include "cores/core.hpp"

namespace pmusim {
namespace {

/// When a counter of cycles will next overflow, if that is within an hour of `cycle`.
Picoseconds overflow_of_cycles(const Budget& budget, const Clock& clock, u64 cycle) {
    constexpr u64 seconds_per_hour = 3600;
    Picoseconds first = never;
    for (const Allowance& allowance : budget) {
        if (allowance.events == set_of(Event::cycles) &&
            allowance.remaining < seconds_per_hour * clock.hz()) {
            first = std::min(first, clock.time_of(cycle + allowance.remaining));
        }
    }
    return first;
}

}  // namespace

Trap Core::run_user_code() {
    while (!takes_interrupt()) {
        do {
            run_slice(Alarm::next(), true);
        } while (needs_only_a_turn_ && wait_for_turn());
        needs_only_a_turn_ = false;
        let_counters_catch_up(level());
        if (trap_) {
            return *std::exchange(trap_, std::nullopt);
        }
    }
    return {.kind = TrapKind::interrupt};
}

void Core::run_slice(Picoseconds alarm, bool in_step) {
    const Picoseconds quantum_end = turns_.end_of_quantum(now());
    const u64 turn_cycles = cycles_until(quantum_end);
    const u64 cycles_before = totals().sum(set_of(Event::cycles));
    engine_.cpu().irq_is_up = irq_.read();
    if (needs_only_a_turn_ && alarm == slice_alarm_) {
        trap_ = engine_.run_on(turn_cycles, in_step);
    } else {
        slice_alarm_ = alarm;
        headroom_ = {};
        const Budget& allowed = budget(level());
        if (turns_.shares_pmu_line()) {
            turns_.foresee_overflow(index_, overflow_of_cycles(allowed, clock_, cycle_));
        }
        trap_ = engine_.run(cycles_until(alarm), allowed, turn_cycles, in_step);
    }
    const u64 cycles = totals().sum(set_of(Event::cycles)) - cycles_before;
    cycle_ += cycles;

    needs_only_a_turn_ = !trap_ && !engine_.has_reached_limit() && cycles >= turn_cycles;
    if (needs_only_a_turn_) {
        // Each core has passed the grid on its way to a branch. Their order must not depend on that.
        turn_at_ = quantum_end + index_;
    }
}

bool Core::may_run_on(Picoseconds alarm) const {
    return needs_only_a_turn_ && alarm > std::max(now(), turn_at_) && !irq_.read() && !attention_demanded_;
}

bool Core::wait_for_turn() {
    std::vector<Core*>& waiting = turns_.waiting_cores();
    waiting.push_back(this);
    if (turns_.all_busy_cores_wait() && !sc_core::sc_pending_activity_at_current_time()) {
        run_turns_in_place();
    }
    // Another core's thread may take turns for this one meanwhile.
    while (turn_at_ > systemc_now()) {
        wait_until(turn_at_);
    }
    std::erase(waiting, this);
    begin_turn();
    return may_run_on(Alarm::next()) && !sc_core::sc_pending_activity_at_current_time();
}

// Until the next alarm SystemC would do nothing but pass the turn round, which costs more than a turn of a
// steady loop. So this thread takes the turns, in the same order, until one of them ends in something else.
void Core::run_turns_in_place() {
    const Picoseconds alarm = Alarm::next();
    while (true) {
        Core& next = **std::ranges::min_element(turns_.waiting_cores(), {}, &Core::turn_at_);
        if (!next.may_run_on(alarm)) {
            return;
        }
        next.begin_turn();
        next.run_slice(alarm, false);
    }
}

void Core::begin_turn() {
    // The other core may have written to the reserved word, and an exclusive store may always fail.
    if (turns_.begin_turn(index_)) {
        engine_.data_port().clear_reservation();
    }
}

}  // namespace pmusim
