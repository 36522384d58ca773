#pragma once

#include <array>
#include <vector>

#include "kernel/perf/event_context.hpp"
#include "kernel/perf/sampler.hpp"

namespace pmusim {

/// Puts the groups of one CPU and of its task on that CPU's PMU, and rotates those that do not fit at once.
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
    void tick(CpuServices& cpu);

    // For a context that this CPU holds. Between stop() and start() it may be changed at will.
    void start(CpuServices& cpu, EventContext& context);
    void stop(CpuServices& cpu, EventContext& context);
    /// Brings its counts and times up to date.
    void refresh(CpuServices& cpu, EventContext& context);

private:
    using Groups = EventContext::Groups;

    template <typename Visit>
    void for_each_counting_context(Visit visit);
    /// Runs `work` with the PMU paused.
    template <typename Work>
    void paused(CpuServices& cpu, Work work);

    void update_times(CpuServices& cpu, EventContext& context) const;
    void schedule_in(CpuServices& cpu, EventContext& context, const Groups& groups);
    void schedule_out(CpuServices& cpu, const Groups& groups);
    void sample_ended_periods(CpuServices& cpu, const std::vector<PerfEvent*>& were_active);
    bool needs_rotation(const EventContext& context) const;
    /// The PMU must be paused.
    void rotate(CpuServices& cpu);
    void arm_rotation_timer(CpuServices& cpu);

    PerfSettings settings_;
    Nanoseconds rotation_interval_;
    unsigned index_;
    PmuDriver& pmu_;
    Sampler& sampler_;
    std::array<std::shared_ptr<EventContext>, 2> contexts_;
    std::vector<PerfEvent*> active_;
    std::optional<TimerId> rotation_timer_;
};

}  // namespace pmusim
