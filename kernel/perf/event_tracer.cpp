#include "kernel/perf/event_tracer.hpp"

#include <utility>

#include "kernel/perf/event_context.hpp"
#include "kernel/perf/event_driver.hpp"

namespace pmusim {

using State = record::EventState::State;

void EventTracer::set_present(bool present) {
    event_.probed.present = present;
    tell_state(state());
}

void EventTracer::set_unsupported(bool unsupported) {
    event_.probed.unsupported = unsupported;
    tell_state(state());
}

void EventTracer::set_crowded_out(bool crowded_out) {
    event_.probed.crowded_out = crowded_out;
    tell_state(crowded_out ? State::waiting : state());
    // A pinned group that fails is enabled no longer.
    if (event_.group->failed && event_.attributes.frequency != 0) {
        event_.probed.present = false;
    }
    tell_state(state());
}

void EventTracer::set_running(bool running) {
    event_.probed.running = running;
    tell_state(state());
}

void EventTracer::set_pmu_paused(bool paused) {
    event_.probed.pmu_paused = paused;
    tell_state(state());
}

void EventTracer::close() {
    tell_state(State::closed);
}

void EventTracer::read(i64 growth, bool for_overflow) const {
    if (event_.journal == nullptr) {
        return;
    }
    record::CounterRead reading{event_.id, truth(), growth, for_overflow};
    if (event_.counters != 0) {
        if (const std::optional<Overflow>& overflow = cpu_.probe().overflows.last(event_.counters)) {
            reading.overflow_cycle = overflow->progress.cycles;
        }
    }
    event_.journal->write(cpu_.now(), reading);
}

void EventTracer::loaded(i64 left, Outcome outcome) const {
    if (event_.journal == nullptr) {
        return;
    }
    record::CounterLoaded load{event_.id, truth(), std::nullopt, outcome, event_.last_period, cpu_.index()};
    if (left <= 0) {
        load.overshoot = -static_cast<u64>(left);
    }
    if (outcome == Outcome::sample && event_.throttled) {
        load.outcome = Outcome::throttled;
    }
    event_.journal->write(cpu_.now(), load);
}

void EventTracer::observed_rate(bool from_tick) const {
    if (event_.journal != nullptr) {
        event_.journal->write(cpu_.now(), record::RateObserved{event_.id, truth(), from_tick});
    }
}

record::TrueTotals EventTracer::truth() const {
    return {event_.driver->true_total(cpu_, event_), cpu_.totals().sum(set_of(Event::cycles))};
}

State EventTracer::state() const {
    const Memory& memory = event_.probed;
    if (!memory.present) {
        return State::away;
    }
    if (memory.unsupported) {
        return State::unsupported;
    }
    if (memory.crowded_out) {
        return State::waiting;
    }
    if (!memory.running && event_.throttled) {
        return State::throttled;
    }
    return memory.running && !memory.pmu_paused ? State::counting : State::paused;
}

void EventTracer::tell_state(State state) {
    if (event_.journal != nullptr && std::exchange(event_.probed.told, state) != state) {
        event_.journal->write(cpu_.now(), record::EventState{event_.id, cpu_.index(), truth(), state});
    }
}

}  // namespace pmusim
