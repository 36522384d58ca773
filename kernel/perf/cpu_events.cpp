#include "kernel/perf/cpu_events.hpp"

#include <algorithm>
#include <utility>

#include "kernel/perf/context_truth.hpp"

namespace pmusim {
namespace {

/// The tick's period in whole milliseconds.
Nanoseconds rotation_interval(const TickSettings& tick) {
    constexpr Nanoseconds millisecond = 1'000'000;
    return std::max(millisecond, tick.period() / millisecond * millisecond);
}

/// Its interrupts have come before, and its period can have ended only just now.
bool interrupt_may_be_under_way(const PerfEvent* event) {
    constexpr u64 small_part = 64;
    return event->interrupts != 0 && event->period_left >= -static_cast<i64>(event->last_period / small_part);
}

std::vector<PerfEvent*> enabled_members(const EventGroup& group) {
    std::vector<PerfEvent*> enabled;
    std::ranges::copy_if(group.members, std::back_inserter(enabled), &PerfEvent::enabled);
    return enabled;
}

}  // namespace

CpuEvents::CpuEvents(const KernelSettings& settings, unsigned index, PmuDriver& pmu, Sampler& sampler)
    : settings_(settings.perf),
      rotation_interval_(rotation_interval(settings.tick)),
      index_(index),
      pmu_(pmu),
      sampler_(sampler),
      contexts_{std::make_shared<EventContext>(), nullptr} {
    own_context()->held_by = index;
}

template <typename Visit>
void CpuEvents::for_each_counting_context(Visit visit) {
    for (const std::shared_ptr<EventContext>& context : contexts_) {
        if (context && context->counting) {
            visit(*context);
        }
    }
}

template <typename Work>
void CpuEvents::paused(CpuServices& cpu, Work work) {
    pmu_.pause(cpu);
    work();
    pmu_.resume(cpu);
}

void CpuEvents::hold(std::shared_ptr<EventContext> task_context) {
    task_context->held_by = index_;
    contexts_.back() = std::move(task_context);
}

void CpuEvents::release() {
    std::exchange(contexts_.back(), nullptr)->held_by.reset();
}

void CpuEvents::start(CpuServices& cpu, EventContext& context) {
    if (!context.has_enabled_events()) {
        return;
    }
    const ContextTruth truth(cpu, context);
    paused(cpu, [&] {
        cpu.run(Routine::perf_schedule);
        context.updated_at = cpu.perf_clock();
        truth.start_time();
        // Pinned groups come before the flexible ones of either context.
        if (!context.pinned.empty()) {
            for_each_counting_context([&](EventContext& other) {
                update_times(cpu, other);
                schedule_out(cpu, other.flexible);
            });
        }
        context.counting = true;
        schedule_in(cpu, context, context.pinned);
        for_each_counting_context([&](EventContext& each) {
            if (&each == &context || !context.pinned.empty()) {
                schedule_in(cpu, each, each.flexible);
            }
        });
        arm_rotation_timer(cpu);
    });
    truth.start_counts(sampler_.profiler());
}

void CpuEvents::stop(CpuServices& cpu, EventContext& context) {
    if (!context.counting) {
        return;
    }
    const ContextTruth truth(cpu, context);
    truth.stop_counts(sampler_.profiler());
    // The pause takes the PMU's line down.
    const bool was_interrupting = cpu.processor().interrupt_pending();
    paused(cpu, [&] {
        update_times(cpu, context);
        truth.stop_time();
        std::vector<PerfEvent*> may_have_overflowed = active_;
        schedule_out(cpu, context.pinned);
        schedule_out(cpu, context.flexible);
        if (!was_interrupting) {
            std::erase_if(may_have_overflowed, std::not_fn(interrupt_may_be_under_way));
        }
        sample_ended_periods(cpu, may_have_overflowed);
        cpu.run(Routine::perf_schedule);
    });
    context.counting = false;
    context.flexible_group_failed = false;
    if (rotation_timer_ && !own_context()->flexible_group_failed) {
        cpu.cancel_timer(*std::exchange(rotation_timer_, std::nullopt));
    }
}

// The interrupt of a counter that overflows on the way to a switch would find its event gone.
void CpuEvents::sample_ended_periods(CpuServices& cpu, const std::vector<PerfEvent*>& were_active) {
    for (PerfEvent* event : were_active) {
        const bool is_recent = event->period_left > -static_cast<i64>(event->last_period);
        if (!event->active && event->driver == &pmu_ && event->attributes.samples() && is_recent) {
            const u64 finished_period = event->last_period;
            const i64 left = event->period_left;
            if (renew_period(*event)) {
                EventProbe(cpu, *event).loaded(left, EventProbe::Outcome::sample);
                event->note_overflow(cpu.processor());
                sampler_.overflowed(cpu, *event, finished_period);
            }
        }
    }
}

void CpuEvents::refresh(CpuServices& cpu, EventContext& context) {
    if (!context.counting) {
        return;
    }
    ContextTruth(cpu, context).update_counts();
    paused(cpu, [&] {
        update_times(cpu, context);
        context.for_each_event([&](PerfEvent& event) {
            if (event.active && !event.stopped) {
                event.driver->read(cpu, event);
            }
        });
    });
}

void CpuEvents::tick(CpuServices& cpu) {
    bool counts = false;
    bool rotates = false;
    for_each_counting_context([&](const EventContext& context) {
        counts = true;
        rotates |= settings_.rotation_clock == PerfSettings::RotationClock::tick && needs_rotation(context);
    });
    const bool adjusts = sampler_.begin_tick(cpu, active_);
    if (!counts || (!adjusts && !rotates && !settings_.tick_always_pauses)) {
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

void CpuEvents::update_times(CpuServices& cpu, EventContext& context) const {
    const Nanoseconds now = cpu.perf_clock();
    const Nanoseconds elapsed = now - std::exchange(context.updated_at, now);
    context.for_each_enabled_event([&](PerfEvent& event) {
        event.time_enabled += elapsed;
        event.time_running += event.active ? elapsed : 0;
    });
}

void CpuEvents::schedule_in(CpuServices& cpu, EventContext& context, const Groups& groups) {
    context.flexible_group_failed = false;
    for (const std::shared_ptr<EventGroup>& group : groups) {
        if (!group->is_enabled() || group->is_active() || !group->may_run_on(index_)) {
            continue;
        }
        // Once a flexible group has failed, later ones that need the PMU wait their turn even if they would
        // fit.
        const std::vector<PerfEvent*> members = enabled_members(*group);
        const auto is_on_pmu = [&](const PerfEvent* event) { return event->driver == &pmu_; };
        const bool is_shut_out = std::ranges::any_of(active_, [&](const PerfEvent* other) {
            return is_on_pmu(other) && (other->attributes.exclusive || group->leader().attributes.exclusive);
        });
        const bool waits =
            std::ranges::any_of(members, is_on_pmu) && (context.flexible_group_failed || is_shut_out);
        if (waits || !pmu_.has_room(members, index_)) {
            group->failed = group->pinned;
            context.flexible_group_failed = !group->pinned;
            for (PerfEvent* event : members) {
                EventProbe(cpu, *event).set_crowded_out(true);
            }
            continue;
        }
        for (PerfEvent* event : members) {
            if (settings_.schedule_unthrottles) {
                sampler_.unthrottle(cpu, *event);
            }
            event->active = true;
            EventProbe(cpu, *event).set_crowded_out(false);
            event->driver->add(cpu, *event);
            active_.push_back(event);
        }
    }
}

void CpuEvents::schedule_out(CpuServices& cpu, const Groups& groups) {
    for (const std::shared_ptr<EventGroup>& group : groups) {
        for (PerfEvent* event : group->members) {
            if (event->active) {
                event->active = false;
                event->driver->remove(cpu, *event);
                std::erase(active_, event);
            }
        }
    }
}

bool CpuEvents::needs_rotation(const EventContext& context) const {
    if (settings_.rotation_trigger == PerfSettings::RotationTrigger::group_failed) {
        return context.flexible_group_failed;
    }
    bool any_inactive = false;
    context.for_each_group([&](const EventGroup& group) { any_inactive |= !group.is_active(); });
    return any_inactive;
}

void CpuEvents::rotate(CpuServices& cpu) {
    for_each_counting_context([&](EventContext& context) {
        const bool moves = needs_rotation(context);
        update_times(cpu, context);
        schedule_out(cpu, context.flexible);
        // A kernel that cannot tell why a group is inactive also rotates those that cannot run here.
        Groups& groups = context.flexible;
        const auto first = std::ranges::find_if(groups, [&](const auto& group) {
            return settings_.rotation_trigger == PerfSettings::RotationTrigger::any_inactive ||
                   (group->is_enabled() && group->may_run_on(index_));
        });
        if (moves && first != groups.end()) {
            groups.splice(groups.end(), groups, first);
        }
    });
    cpu.run(Routine::perf_schedule, 2);  // out, and in again
    for_each_counting_context([&](EventContext& context) { schedule_in(cpu, context, context.flexible); });
}

void CpuEvents::arm_rotation_timer(CpuServices& cpu) {
    if (settings_.rotation_clock != PerfSettings::RotationClock::timer) {
        return;
    }
    for_each_counting_context([&](const EventContext& context) {
        if (rotation_timer_ || !context.flexible_group_failed) {
            return;
        }
        const Nanoseconds deadline = (context.updated_at / rotation_interval_ + 1) * rotation_interval_;
        rotation_timer_ = cpu.start_timer(deadline, [this](CpuServices& expiring) {
            rotation_timer_.reset();
            paused(expiring, [&] { rotate(expiring); });
            arm_rotation_timer(expiring);
        });
    });
}

}  // namespace pmusim
