#pragma once

#include <deque>
#include <map>

#include "kernel/perf/cpu_events.hpp"
#include "kernel/perf/cross_calls.hpp"
#include "kernel/perf/software_events.hpp"

namespace pmusim {

/// What an event counts: a task wherever it runs, a task on one CPU, or everything on one CPU.
struct EventTarget {
    std::optional<u32> tid;
    std::optional<unsigned> cpu;
};

/// perf_events, as the perf tool and a guest's own calls both use it.
///
/// Whoever opens an event owns it, and may not destroy it before close(). What is done to an event is also
/// done to the copies that tasks have inherited.
class PerfCore final : public TaskObserver {
public:
    using Events = std::span<PerfEvent* const>;
    using Listener = std::function<void(CpuServices&, const Announcement&)>;

    PerfCore(const KernelSettings& settings, PmuDriver& pmu, Profiler& profiler, unsigned cpu_count,
             const Journal& journal);

    unsigned cpu_count() const { return cpus_.size(); }
    u64 max_sample_rate() const { return sampler_.max_sample_rate(); }
    Profiler& profiler() { return sampler_.profiler(); }
    /// What an open event is meant to count, if it is the PMU's.
    EventSet meaning_of(const PerfEvent& event) const {
        return event.driver == &pmu_ ? pmu_.meaning_of(event) : 0;
    }
    /// The ids up to this one are the tool's.
    void reserve_ids(u64 last) { last_id_ = last; }
    u64 new_id() { return ++last_id_; }
    /// It hears of every task, whether or not an event follows it.
    void listen_to_tasks(Listener listener) { listener_ = std::move(listener); }

    /// Whether the kernel has a PMU for this CPU.
    bool has_pmu(unsigned cpu) const { return pmu_.supports(cpu); }
    /// Whether an event is counting all that this CPU does.
    bool watches_cpu(CpuServices& cpu) { return events_on(cpu).own_context()->counting; }

    /// The event comes with its id, attributes and output. It may be enabled already only if its leader is
    /// not. Models the part of `perf_event_open` that does not depend on the caller.
    std::optional<Refusal> open(CpuServices& cpu, PerfEvent& event, const EventTarget& target,
                                PerfEvent* leader);
    void enable(CpuServices& cpu, Events events);
    void disable(CpuServices& cpu, Events events);
    void reset(CpuServices& cpu, Events events);
    /// Sets the period, or the frequency of an event that has one, and begins a new period at once. The
    /// event's copies keep theirs.
    void set_period(CpuServices& cpu, PerfEvent& event, u64 value);
    /// Makes tally_of() exact.
    void refresh(CpuServices& cpu, Events events);
    /// The other members of a leader's group go on, each by itself.
    void close(CpuServices& cpu, PerfEvent& event);
    /// Runs `work` when a CPU next can, for those who cannot spend time themselves.
    void defer(CrossCalls::Work work) { deferred_.push_back(std::move(work)); }

    bool handle_interrupt(CpuServices& cpu) { return sampler_.handle_interrupt(cpu, pmu_); }
    void handle_kick(CpuServices& cpu) { cross_calls_.serve(cpu); }
    void run_deferred(CpuServices& cpu);
    void tick(CpuServices& cpu) { events_on(cpu).tick(cpu); }
    /// Takes all events off all CPUs for good, before this one halts.
    void stop_counting(CpuServices& cpu);
    /// After stop_counting(), this CPU goes on running tasks instead of halting.
    void keep_running(CpuServices& cpu) { cross_calls_.resume(cpu); }

    void forked(CpuServices& cpu, TaskId parent, TaskId child) override;
    void renamed(CpuServices& cpu, TaskId task, const std::string& name) override;
    void executed(CpuServices& cpu, TaskId task, const std::string& command) override;
    void mapped_code(CpuServices& cpu, TaskId task, const CodeMapping& mapping) override;
    void switched_in(CpuServices& cpu, TaskId task) override;
    void switched_out(CpuServices& cpu, TaskId task, std::optional<TaskId> next) override;
    void went_idle(CpuServices& cpu) override;
    void page_faulted(CpuServices& cpu, TaskId task, u64 address, Level level) override;
    void exited(CpuServices& cpu, TaskId task, TaskId parent) override;

private:
    struct FollowedTask {
        std::shared_ptr<EventContext> context = std::make_shared<EventContext>();
        std::optional<unsigned> last_cpu;
    };

    using ContextWork = std::function<void(CpuServices*, EventContext&)>;

    CpuEvents& events_on(CpuServices& cpu) { return cpus_[cpu.processor().index()]; }
    /// Runs `work` on the CPU that holds the context, or with null if none does.
    void visit(CpuServices& cpu, EventContext& context, const ContextWork& work);
    /// Applies `edit` to the events and their copies. It returns whether it has enabled the event.
    void change(CpuServices& cpu, Events events, const std::function<bool(PerfEvent&)>& edit);
    /// The same for `events` of one context, on the CPU that holds it, or with null if none does.
    void change_in(CpuServices* holder, EventContext& context, Events events,
                   const std::function<bool(PerfEvent&)>& edit);
    GroupList list_for(const PerfEvent& leader, bool needs_pmu) const;
    /// Moves a group of software events to where a hardware event can join it.
    void move_to_pmu(CpuServices& cpu, const std::shared_ptr<EventGroup>& group);
    /// The place of something that happens in this routine.
    Interrupted in_kernel(Routine routine);
    void inherit(const EventGroup& group, const std::shared_ptr<EventContext>& context);
    template <typename Kind>
    void announce(CpuServices& cpu, Kind announcement);

    PmuDriver& pmu_;
    bool has_software_context_;
    Sampler sampler_;
    SoftwareEvents software_;
    CrossCalls cross_calls_;
    std::deque<CpuEvents> cpus_;
    std::vector<bool> idle_;
    /// By thread id.
    std::map<u32, FollowedTask> tasks_;
    Listener listener_;
    std::deque<CrossCalls::Work> deferred_;
    u64 last_id_ = 0;
    u64 last_clone_number_ = 0;
    bool stopped_ = false;
};

/// Of an event and all its copies, as of the last time that each was brought up to date.
PerfReading tally_of(const PerfEvent& event);

}  // namespace pmusim
