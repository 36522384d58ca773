#include "kernel/perf/software_events.hpp"

#include <algorithm>

namespace pmusim {
namespace {

constexpr Nanoseconds shortest_clock_period = 10'000;

}  // namespace

std::optional<Refusal> SoftwareEvents::open(PerfEvent& event) {
    EventAttributes& attributes = event.attributes;
    if (attributes.is_clock() && attributes.samples()) {
        // A clock's rate is known, so a frequency is simply a period.
        const u64 period =
            attributes.frequency != 0 ? nanoseconds_per_second / attributes.frequency : attributes.period;
        attributes.frequency = 0;
        attributes.period = event.period = event.last_period = std::max(period, shortest_clock_period);
        event.period_left = static_cast<i64>(event.period);
    }
    return std::nullopt;
}

void SoftwareEvents::add(CpuServices& cpu, PerfEvent& event) {
    active_[cpu.processor().index()].push_back(&event);
    start(cpu, event);
}

void SoftwareEvents::remove(CpuServices& cpu, PerfEvent& event) {
    stop(cpu, event);
    std::erase(active_[cpu.processor().index()], &event);
}

void SoftwareEvents::start(CpuServices& cpu, PerfEvent& event) {
    event.stopped = false;
    if (event.attributes.is_clock()) {
        event.previous_reading = cpu.clock();
        if (event.attributes.samples()) {
            arm(cpu, event);
        }
    } else if (event.attributes.samples()) {
        renew_period(event);
    }
}

void SoftwareEvents::stop(CpuServices& cpu, PerfEvent& event) {
    read(cpu, event);
    event.stopped = true;
    if (event.timer) {
        cpu.cancel_timer(*event.timer);
    }
}

void SoftwareEvents::read(CpuServices& cpu, PerfEvent& event) {
    if (event.attributes.is_clock() && !event.stopped) {
        const Nanoseconds now = cpu.clock();
        event.count += now - event.previous_reading;
        event.period_left -= static_cast<i64>(now - event.previous_reading);
        event.previous_reading = now;
    }
}

void SoftwareEvents::arm(CpuServices& cpu, PerfEvent& event) {
    const Nanoseconds deadline = event.previous_reading + std::max<i64>(event.period_left, 0);
    event.timer = cpu.start_timer(deadline, [this, &event](CpuServices& expiring) {
        read(expiring, event);
        renew_period(event);
        const bool wanted = event.attributes.levels.has(expiring.interrupted().level);
        if (wanted && !handler_.overflowed(expiring, event, event.period)) {
            stop(expiring, event);
        } else {
            arm(expiring, event);
        }
    });
}

void SoftwareEvents::happened(CpuServices& cpu, SoftwareEvent what) {
    for (PerfEvent* event : active_[cpu.processor().index()]) {
        if (event->attributes.config != static_cast<u64>(what) || event->stopped ||
            !event->attributes.levels.has(level_of(what))) {
            continue;
        }
        ++event->count;
        if (event->attributes.samples()) {
            --event->period_left;
            const u64 finished_period = event->last_period;
            if (renew_period(*event) && !handler_.overflowed(cpu, *event, finished_period)) {
                stop(cpu, *event);
            }
        }
    }
}

}  // namespace pmusim
