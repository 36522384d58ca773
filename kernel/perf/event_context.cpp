#include "kernel/perf/event_context.hpp"

#include <algorithm>

namespace pmusim {
namespace {

using State = EventGroup::State;

bool may_run_on(const EventGroup& group, CpuServices& cpu) {
    return !group.cpu || *group.cpu == cpu.processor().index();
}

/// The tick's period in whole milliseconds.
Nanoseconds rotation_interval(const TickSettings& tick) {
    constexpr Nanoseconds millisecond = 1'000'000;
    return std::max(millisecond, tick.period() / millisecond * millisecond);
}

}  // namespace

EventContext::EventContext(const KernelSettings& settings, PmuDriver& pmu, Sampler& sampler)
    : settings_(settings.perf),
      rotation_interval_(rotation_interval(settings.tick)),
      pmu_(pmu),
      sampler_(sampler) {}

template <typename Work>
void EventContext::paused(CpuServices& cpu, Work work) {
    pmu_.pause(cpu);
    work();
    pmu_.resume(cpu);
}

void EventContext::switch_in(CpuServices& cpu) {
    paused(cpu, [&] {
        cpu.run(Routine::perf_schedule);
        updated_at_ = cpu.perf_clock();
        schedule_in(cpu, pinned_);
        schedule_in(cpu, flexible_);
        arm_rotation_timer(cpu);
    });
}

void EventContext::switch_out(CpuServices& cpu) {
    paused(cpu, [&] {
        update_times(cpu);
        schedule_out(cpu, pinned_);
        schedule_out(cpu, flexible_);
        cpu.run(Routine::perf_schedule);
    });
    if (rotation_timer_) {
        cpu.cancel_timer(*rotation_timer_);
    }
}

void EventContext::tick(CpuServices& cpu) {
    const bool adjusts = sampler_.begin_tick(cpu, active_);
    const bool rotates = settings_.rotation_clock == PerfSettings::RotationClock::tick && needs_rotation();
    if (!adjusts && !rotates && !settings_.tick_always_pauses) {
        return;
    }
    paused(cpu, [&] {
        if (adjusts) {
            cpu.run(Routine::perf_adjust);
            for (PerfEvent* event : active_) {
                sampler_.tick_event(cpu, *event);
            }
        }
        if (rotates) {
            rotate(cpu);
        }
    });
}

void EventContext::update_times(CpuServices& cpu) {
    const Nanoseconds now = cpu.perf_clock();
    const Nanoseconds elapsed = now - updated_at_;
    updated_at_ = now;
    for (const Groups* groups : {&pinned_, &flexible_}) {
        for (EventGroup* group : *groups) {
            group->time_enabled += group->state != State::failed ? elapsed : 0;
            group->time_running += group->state == State::active ? elapsed : 0;
        }
    }
}

void EventContext::schedule_in(CpuServices& cpu, const Groups& groups) {
    flexible_group_failed_ = false;
    for (EventGroup* group : groups) {
        if (group->state != State::inactive || !may_run_on(*group, cpu)) {
            continue;
        }
        // Once a flexible group has failed, later ones that need the PMU wait their turn even if they would
        // fit.
        const bool needs_pmu = std::ranges::any_of(
            group->members, [&](const PerfEvent* event) { return event->driver == &pmu_; });
        if ((needs_pmu && flexible_group_failed_) ||
            !pmu_.has_room(group->members, cpu.processor().index())) {
            group->state = group->pinned ? State::failed : State::inactive;
            flexible_group_failed_ = !group->pinned;
            continue;
        }
        group->state = State::active;
        for (PerfEvent* event : group->members) {
            if (settings_.schedule_unthrottles) {
                sampler_.unthrottle(cpu, *event);
            }
            event->driver->add(cpu, *event);
            active_.push_back(event);
        }
    }
}

void EventContext::schedule_out(CpuServices& cpu, const Groups& groups) {
    for (EventGroup* group : groups) {
        if (group->state == State::active) {
            group->state = State::inactive;
            for (PerfEvent* event : group->members) {
                event->driver->remove(cpu, *event);
                std::erase(active_, event);
            }
        }
    }
}

bool EventContext::needs_rotation() const {
    if (settings_.rotation_trigger == PerfSettings::RotationTrigger::group_failed) {
        return flexible_group_failed_;
    }
    const auto is_off = [](const EventGroup* group) { return group->state != State::active; };
    return std::ranges::any_of(pinned_, is_off) || std::ranges::any_of(flexible_, is_off);
}

void EventContext::rotate(CpuServices& cpu) {
    update_times(cpu);
    schedule_out(cpu, flexible_);
    // A kernel that cannot tell why a group is inactive also rotates those of other CPUs.
    const auto first = std::ranges::find_if(flexible_, [&](const EventGroup* group) {
        return settings_.rotation_trigger == PerfSettings::RotationTrigger::any_inactive ||
               may_run_on(*group, cpu);
    });
    if (first != flexible_.end()) {
        std::rotate(first, first + 1, flexible_.end());
    }
    cpu.run(Routine::perf_schedule, 2);  // out, and in again
    schedule_in(cpu, flexible_);
}

void EventContext::arm_rotation_timer(CpuServices& cpu) {
    if (settings_.rotation_clock != PerfSettings::RotationClock::timer || !flexible_group_failed_) {
        return;
    }
    const Nanoseconds deadline = (updated_at_ / rotation_interval_ + 1) * rotation_interval_;
    rotation_timer_ = cpu.start_timer(deadline, [this](CpuServices& expiring) {
        paused(expiring, [&] { rotate(expiring); });
        arm_rotation_timer(expiring);
    });
}

}  // namespace pmusim
