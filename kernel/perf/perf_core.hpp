#pragma once

#include <deque>
#include <map>

#include "kernel/perf/cpu_events.hpp"
#include "kernel/perf/cross_calls.hpp"
#include "kernel/perf/software_events.hpp"

namespace pmusim {

/// An event counts a task wherever it runs, a task on one CPU, or everything on one CPU.
struct EventTarget {
    std::optional<u32> tid;
    std::optional<unsigned> cpu;
};

/// Models Linux's kernel/events/core.c. The perf tool and a guest's own system calls both use it.
///
/// Whoever opens an event owns it, and may not destroy it before close(). An operation on an event also
/// applies to the copies that tasks have inherited.
class PerfCore final : public TaskObserver {
public:
    using Events = std::span<PerfEvent* const>;
    using Listener = std::function<void(CpuServices&, const SideBandRecord&)>;

    PerfCore(const KernelSettings& settings, PmuDriver& pmu, Profiler& profiler, unsigned cpu_count,
             const Journal& journal);

    unsigned cpu_count() const { return cpus_.size(); }
    u64 max_sample_rate() const { return sampler_.max_sample_rate(); }
    Profiler& profiler() { return sampler_.profiler(); }
    /// Returns the simulator's events that an open hardware event is meant to count, and none for a software
    /// event.
    EventSet meaning_of(const PerfEvent& event) const {
        return event.driver == &pmu_ ? pmu_.meaning_of(event) : 0;
    }
    /// Keeps the ids up to `last` for the perf tool.
    void reserve_ids(u64 last) { last_id_ = last; }
    u64 new_id() { return ++last_id_; }
    /// Sets a listener that gets the COMM, FORK and EXIT records and the executable mappings of every task,
    /// whether or not an event follows it. They are stamped by `clock`. Linux has no counterpart.
    void listen_to_tasks(Listener listener, std::optional<int> clock = std::nullopt) {
        listener_ = std::move(listener);
        listener_clock_ = clock;
    }

    /// Returns whether the kernel uses this CPU's PMU.
    bool has_pmu(unsigned cpu) const { return pmu_.supports(cpu); }
    /// Returns whether an event is counting everything on this CPU.
    bool has_cpu_wide_events(CpuServices& cpu) { return events_on(cpu).own_context()->counting; }

    /// Opens an event whose id, attributes and output the caller has set. It may be enabled already only if
    /// its leader is not. Models the part of Linux's `perf_event_open` that does not depend on the caller.
    std::optional<Refusal> open(CpuServices& cpu, PerfEvent& event, const EventTarget& target,
                                PerfEvent* leader);
    /// Models Linux's `_perf_event_enable`.
    void enable(CpuServices& cpu, Events events);
    /// Models Linux's `_perf_event_disable`.
    void disable(CpuServices& cpu, Events events);
    /// Sets the counts to zero, and leaves the times. Models Linux's `_perf_event_reset`.
    void reset(CpuServices& cpu, Events events);
    /// Sets the period, or the frequency of an event that has one, and begins a new period at once. The
    /// event's copies keep theirs. Models Linux's `_perf_event_period`.
    void set_period(CpuServices& cpu, PerfEvent& event, u64 value);
    /// Brings the events and their copies up to date, so that total_reading() is exact. Models Linux's
    /// `perf_event_read`.
    void refresh(CpuServices& cpu, Events events);
    /// Closes the event. If it leads a group, the other members go on, each by itself. Models Linux's
    /// `perf_event_release_kernel`.
    void close(CpuServices& cpu, PerfEvent& event);
    /// Queues work for the end of a system call or fault, for a caller that cannot spend simulated time
    /// itself. Models Linux's `task_work_add`, by which a file's last close is deferred.
    void defer(CrossCalls::Work work) { deferred_.push_back(std::move(work)); }

    /// Handles the PMU's interrupt, and returns whether this CPU's PMU raised it.
    bool handle_interrupt(CpuServices& cpu) { return sampler_.handle_interrupt(cpu, pmu_); }
    /// Runs the cross calls that are pending for this CPU.
    void handle_ipi(CpuServices& cpu) { cross_calls_.serve(cpu); }
    /// Runs the work that defer() has queued. Models Linux's `task_work_run`.
    void run_deferred(CpuServices& cpu);
    /// Models Linux's `perf_event_task_tick`.
    void tick(CpuServices& cpu) { events_on(cpu).tick(cpu); }
    /// Takes all events off all CPUs for good, before this CPU halts. It ends the measurement, and has no
    /// counterpart in Linux.
    void stop_counting(CpuServices& cpu);
    /// Lets this CPU go on running tasks after stop_counting(), instead of halting. Linux has no counterpart.
    void keep_running(CpuServices& cpu) { cross_calls_.resume(cpu); }

    /// Models Linux's `perf_event_init_task` and `perf_event_fork`.
    void forked(CpuServices& cpu, TaskId parent, TaskId child) override;
    /// Models Linux's `perf_event_comm`.
    void renamed(CpuServices& cpu, TaskId task, const std::string& name) override;
    /// Models Linux's `perf_event_exec` and `perf_event_comm`.
    void executed(CpuServices& cpu, TaskId task, const std::string& command) override;
    /// Models Linux's `perf_event_mmap`.
    void mapped_code(CpuServices& cpu, TaskId task, const CodeMapping& mapping) override;
    /// Models Linux's `perf_event_task_sched_in`.
    void switched_in(CpuServices& cpu, TaskId task) override;
    /// Models Linux's `perf_event_task_sched_out` and `perf_event_context_sched_out`.
    void switched_out(CpuServices& cpu, TaskId task, std::optional<TaskId> next) override;
    /// Notes that the idle task runs, so that the switch away from it counts as a context switch. Linux needs
    /// no such hook, as its idle task is a real one.
    void went_idle(CpuServices& cpu) override;
    /// Models the calls of `perf_sw_event` in Linux's `do_page_fault` and `mm_account_fault`.
    void page_faulted(CpuServices& cpu, TaskId task, u64 address, Level level) override;
    /// Models Linux's `perf_event_exit_task` and `sync_child_event`.
    void exited(CpuServices& cpu, TaskId task, TaskId parent) override;

private:
    struct TaskState {
        std::shared_ptr<EventContext> context = std::make_shared<EventContext>();
        std::optional<unsigned> last_cpu;
    };

    using ContextWork = std::function<void(CpuServices*, EventContext&)>;

    CpuEvents& events_on(CpuServices& cpu) { return cpus_[cpu.processor().index()]; }
    /// Runs `work` on the CPU that holds the context. If no CPU does, it runs `work` here with a null CPU.
    /// Models Linux's `event_function_call`.
    void call_on_holder(CpuServices& cpu, EventContext& context, const ContextWork& work);
    /// Applies `edit` to the events and their copies. `edit` returns whether it has enabled the event. Models
    /// Linux's `perf_event_for_each_child`.
    void change(CpuServices& cpu, Events events, const std::function<bool(PerfEvent&)>& edit);
    /// Applies `edit` to `events` of one context, and schedules in those that it enabled. `holder` is the CPU
    /// that holds the context, or null. Models Linux's `__perf_event_enable` and `__perf_event_disable`.
    void change_in(CpuServices* holder, EventContext& context, Events events,
                   const std::function<bool(PerfEvent&)>& edit);
    /// Returns the list in which a leader's group belongs. Models Linux's `find_get_context` and
    /// `get_event_groups`.
    GroupList list_for(const PerfEvent& leader, bool needs_pmu) const;
    /// Moves a group of software events to a list in which a hardware event can join it. Models the
    /// `move_group` case of Linux's `perf_event_open`.
    void move_to_pmu(CpuServices& cpu, const std::shared_ptr<EventGroup>& group);
    /// Returns the place to report for a software event in this routine. Models Linux's
    /// `perf_fetch_caller_regs`.
    Interrupted in_kernel(Routine routine);
    /// Copies a group into the context of a new task. Models Linux's `inherit_group` and `inherit_event`.
    void inherit(const EventGroup& group, const std::shared_ptr<EventContext>& context);
    /// Stamps a side-band record, and passes it to the listener and to each event that asks for it. Models
    /// Linux's `perf_iterate_sb`.
    template <typename Kind>
    void write_side_band(CpuServices& cpu, Kind side_band);

    PmuDriver& pmu_;
    bool has_software_context_;
    Sampler sampler_;
    SoftwareEvents software_;
    CrossCalls cross_calls_;
    std::deque<CpuEvents> cpus_;
    std::vector<bool> idle_;
    /// The key is the thread id.
    std::map<u32, TaskState> tasks_;
    Listener listener_;
    std::optional<int> listener_clock_;
    std::deque<CrossCalls::Work> deferred_;
    u64 last_id_ = 0;
    u64 last_clone_number_ = 0;
    bool stopped_ = false;
};

/// Returns the sum of an event and all its copies, as of when each was last brought up to date. Models
/// Linux's `__perf_event_read_value`.
PerfReading total_reading(const PerfEvent& event);

}  // namespace pmusim
