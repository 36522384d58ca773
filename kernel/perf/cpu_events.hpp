#pragma once

#include <array>
#include <vector>

#include "kernel/perf/event_context.hpp"
#include "kernel/perf/sampler.hpp"

namespace pmusim {

/// Puts the groups of one CPU and of its task on that CPU's PMU, and rotates those that do not fit at once.
/// Models Linux's `perf_cpu_context`.
class CpuEvents {
public:
    CpuEvents(const KernelSettings& settings, unsigned index, PmuDriver& pmu, Sampler& sampler);

    const std::shared_ptr<EventContext>& own_context() const { return contexts_.front(); }
    /// Null if the CPU has no task.
    const std::shared_ptr<EventContext>& task_context() const { return contexts_.back(); }
    const std::array<std::shared_ptr<EventContext>, 2>& contexts() const { return contexts_; }

    void hold(std::shared_ptr<EventContext> task_context);
    /// The task's context must have been stopped.
    void release();
    /// Models `perf_event_task_tick`.
    void tick(CpuServices& cpu);

    // The rest are for a context that this CPU holds.

    /// Models `perf_event_context_sched_in`.
    void start(CpuServices& cpu, EventContext& context);
    /// Models `task_ctx_sched_out`. A counter that has overflowed and not yet interrupted loses its sample.
    void stop(CpuServices& cpu, EventContext& context);
    /// Brings its counts and times up to date. Models `__perf_event_read`.
    void refresh(CpuServices& cpu, EventContext& context);
    /// Applies an edit that takes no time, and takes the events that it disabled off the PMU. No other event
    /// gets their counters before the next rotation or switch. Models `__perf_event_disable`.
    void change(CpuServices& cpu, EventContext& context, const std::function<void()>& edit);
    /// Follows a change() that enabled a group of this list, in a context that is counting. Models
    /// `ctx_resched`.
    void reschedule(CpuServices& cpu, EventContext& context, GroupList list);
    /// Gives up the period that an active event has under way. Models `__perf_event_period`.
    void restart(CpuServices& cpu, PerfEvent& event);

private:
    template <typename Visit>
    void for_each_counting_context(Visit visit);
    /// Runs `work`, with the PMU paused if `pauses`.
    template <typename Work>
    void paused_if(bool pauses, CpuServices& cpu, Work work);

    void update_times(CpuServices& cpu, EventContext& context) const;
    /// Schedules out the lists that do not come before `list` of `context`.
    void make_way(CpuServices& cpu, EventContext& context, GroupList list);
    /// Schedules in every list that is out, in the order of priority. Models `perf_event_sched_in`.
    void fill_pmu(CpuServices& cpu);
    /// Models `merge_sched_in`, for each group of the list.
    void schedule_in(CpuServices& cpu, EventContext& context, GroupList list);
    /// Models `group_can_go_on`, and the driver's answer.
    bool fits(const EventContext& context, const EventGroup& group,
              std::span<PerfEvent* const> members) const;
    void schedule_out(CpuServices& cpu, EventContext& context, GroupList list);
    void schedule_out(CpuServices& cpu, PerfEvent& event);

    bool needs_rotation(const EventContext& context) const;
    bool needs_rotation() const;
    /// Models `ctx_event_to_rotate`.
    EventContext::Groups::iterator group_to_rotate(EventContext::Groups& groups) const;
    /// The PMU must be paused. Models `perf_rotate_context`.
    void rotate(CpuServices& cpu);
    /// Models `perf_mux_hrtimer_restart`.
    void arm_rotation_timer(CpuServices& cpu, Nanoseconds now);

    PerfSettings settings_;
    Nanoseconds rotation_interval_;
    unsigned index_;
    PmuDriver& pmu_;
    Sampler& sampler_;
    std::array<std::shared_ptr<EventContext>, 2> contexts_;
    std::vector<PerfEvent*> active_;
    bool rotation_timer_runs_ = false;
    Nanoseconds last_rotation_due_ = 0;
};

}  // namespace pmusim
