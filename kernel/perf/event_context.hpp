#pragma once

#include <vector>

#include "kernel/perf/sampler.hpp"

namespace pmusim {

/// Events that go on the PMU together or not at all.
struct EventGroup {
    /// The leader is first.
    std::vector<PerfEvent*> members;
    /// The only CPU on which it counts, if it has one.
    std::optional<unsigned> cpu;
    bool pinned = false;

    enum class State : u8 { inactive, active, failed };
    State state = State::inactive;
    Nanoseconds time_enabled = 0;
    Nanoseconds time_running = 0;
};

/// A task's groups. It puts them on the PMU while the task runs, and rotates those that do not fit at once.
class EventContext {
public:
    EventContext(const KernelSettings& settings, PmuDriver& pmu, Sampler& sampler);

    /// The group must outlive the context.
    void add(EventGroup& group) { (group.pinned ? pinned_ : flexible_).push_back(&group); }

    void switch_in(CpuServices& cpu);
    void switch_out(CpuServices& cpu);
    void tick(CpuServices& cpu);

private:
    using Groups = std::vector<EventGroup*>;

    void update_times(CpuServices& cpu);
    void schedule_in(CpuServices& cpu, const Groups& groups);
    void schedule_out(CpuServices& cpu, const Groups& groups);
    bool needs_rotation() const;
    /// The PMU must be paused.
    void rotate(CpuServices& cpu);
    void arm_rotation_timer(CpuServices& cpu);
    /// Runs `work` with the PMU paused.
    template <typename Work>
    void paused(CpuServices& cpu, Work work);

    PerfSettings settings_;
    Nanoseconds rotation_interval_;
    PmuDriver& pmu_;
    Sampler& sampler_;
    Groups pinned_;
    Groups flexible_;
    std::vector<PerfEvent*> active_;
    bool flexible_group_failed_ = false;
    Nanoseconds updated_at_ = 0;
    std::optional<TimerId> rotation_timer_;
};

}  // namespace pmusim
