#include "kernel/perf/software_events.hpp"

#include <algorithm>

namespace pmusim {
namespace {

constexpr Nanoseconds shortest_clock_period = 10'000;

}  // namespace

SoftwareEvents::SoftwareEvents(Sampler& sampler, unsigned cpu_count) : sampler_(sampler), cpus_(cpu_count) {}

std::optional<Refusal> SoftwareEvents::open(PerfEvent& event) {
    EventAttributes& attributes = event.attributes;
    if (attributes.config >= software_event_count) {
        return Refusal{ENOENT, "Linux has no such software event"};
    }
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
    cpus_[cpu.processor().index()].active.push_back(&event);
    if (!event.attributes.is_clock() && event.attributes.samples()) {
        event.queued_period = event.period;
        renew_period(event);
    }
    start(cpu, event);
}

void SoftwareEvents::remove(CpuServices& cpu, PerfEvent& event) {
    stop(cpu, event);
    std::erase(cpus_[cpu.processor().index()].active, &event);
}

void SoftwareEvents::start(CpuServices& cpu, PerfEvent& event) {
    event.stopped = false;
    if (event.attributes.is_clock()) {
        event.previous_reading = cpu.clock();
        if (event.attributes.samples()) {
            event.period = std::max(event.period, shortest_clock_period);
            if (event.period_left == 0) {
                renew_period(event);
            }
            // A period that ran out while its task was being switched away ends soon after the task is back.
            arm(cpu, event, event.period_left < 0 ? shortest_clock_period : event.period_left);
        }
    }
    EventTracer tracer(cpu, event);
    if (event.attributes.samples()) {
        tracer.loaded(static_cast<i64>(event.period), EventTracer::Outcome::restart);
    }
    tracer.set_running(true);
}

void SoftwareEvents::stop(CpuServices& cpu, PerfEvent& event) {
    read(cpu, event);
    event.stopped = true;
    EventTracer(cpu, event).set_running(false);
    if (event.timer) {
        cpu.cancel_timer(*std::exchange(event.timer, std::nullopt));
    }
}

void SoftwareEvents::read(CpuServices& cpu, PerfEvent& event) {
    // Throttling stops only a clock's timer. The clock goes on counting, but its restart discards what has
    // not been read by then.
    if (!event.attributes.is_clock() || (event.stopped && !event.throttled)) {
        return;
    }
    const Nanoseconds now = cpu.clock();
    const Nanoseconds elapsed = now - std::exchange(event.previous_reading, now);
    event.count += elapsed;
    if (!event.stopped) {
        event.period_left -= static_cast<i64>(elapsed);
        EventTracer(cpu, event).read(static_cast<i64>(elapsed), false);
    }
}

void SoftwareEvents::arm(CpuServices& cpu, PerfEvent& event, Nanoseconds delay) {
    event.timer = cpu.start_timer(event.previous_reading + delay,
                                  [this, &event](CpuServices& expiring) { expire(expiring, event); });
}

void SoftwareEvents::expire(CpuServices& cpu, PerfEvent& event) {
    read(cpu, event);
    const i64 left = event.period_left;
    renew_period(event);
    const bool is_idle = sampler_.task(cpu) == TaskId{};
    const bool wanted =
        event.attributes.levels.has(cpu.interrupted().level) && !(is_idle && event.attributes.exclude_idle);
    EventTracer(cpu, event)
        .loaded(left, wanted ? EventTracer::Outcome::sample : EventTracer::Outcome::excluded);
    if (wanted && !sampler_.overflowed(cpu, event, event.period)) {
        stop(cpu, event);
        return;
    }
    // The timer skips the periods that ended while the sample was written. Models Linux's
    // `hrtimer_forward_now`.
    const Nanoseconds spent = cpu.clock() - event.previous_reading;
    const auto left_now = static_cast<Nanoseconds>(event.period_left);
    const u64 skipped =
        static_cast<i64>(spent) < event.period_left ? 0 : (spent - left_now) / event.period + 1;
    arm(cpu, event, left_now + skipped * event.period);
}

u64 SoftwareEvents::true_total(const Processor& cpu, const PerfEvent& event) const {
    if (event.attributes.is_clock()) {
        return cpu.now() / picoseconds_per_nanosecond;
    }
    const Occurrences& occurrences = cpus_[cpu.index()].occurrences[event.attributes.config];
    const Levels levels = event.attributes.levels;
    return (levels.user ? occurrences.in_user : 0) + (levels.kernel ? occurrences.in_kernel : 0);
}

void SoftwareEvents::count_occurrence(CpuServices& cpu, SoftwareEvent what, const Interrupted& where,
                                      u64 fault_address) {
    CpuState& state = cpus_[cpu.processor().index()];
    Occurrences& occurrences = state.occurrences[static_cast<std::size_t>(what)];
    ++(where.level == Level::user ? occurrences.in_user : occurrences.in_kernel);
    sampler_.profiler().count_software_event(cpu.processor(), what, where);
    for (PerfEvent* event : state.active) {
        if (!event->attributes.is(what) || event->stopped || !event->attributes.levels.has(where.level)) {
            continue;
        }
        ++event->count;
        EventTracer(cpu, *event).read(1, true);
        event->fault_address = fault_address;
        if (event->attributes.samples()) {
            count_down(cpu, *event, where);
        }
    }
}

void SoftwareEvents::count_down(CpuServices& cpu, PerfEvent& event, const Interrupted& where) {
    const EventAttributes& attributes = event.attributes;
    // Linux ignores a fixed period if the samples have a field for it.
    const bool samples_each = attributes.has_in_samples(PERF_SAMPLE_PERIOD) && attributes.frequency == 0;
    const i64 left = samples_each ? 0 : --event.period_left;
    if (!samples_each && left <= 0) {
        // A new period is loaded one overflow later than a counter's would be.
        event.last_period = std::exchange(event.queued_period, event.period);
        event.period_left = static_cast<i64>(event.last_period);
    }
    EventTracer(cpu, event).loaded(left, EventTracer::Outcome::sample);
    if (left <= 0 && !sampler_.software_overflowed(cpu, event, samples_each ? 1 : event.last_period, where)) {
        stop(cpu, event);
    }
}

}  // namespace pmusim
