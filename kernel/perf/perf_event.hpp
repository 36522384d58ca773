#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cores/profile/instrumentation.hpp"
#include "kernel/common/cpu_services.hpp"
#include "kernel/common/event_attributes.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/perf/event_tracer.hpp"

namespace pmusim {

class EventDriver;
struct EventGroup;
struct PerfEvent;

/// What a profiler needs to know of a task, to name its samples.
using Announcement = std::variant<record::Comm, record::Mmap, record::Fork, record::Exit>;

/// Where an event's records go: a ring buffer of the perf tool's, or of a guest's.
class EventOutput {
public:
    virtual ~EventOutput() = default;

    /// Returns false if the event is to stop counting.
    virtual bool write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) = 0;
    virtual void write_throttle(CpuServices& cpu, const PerfEvent& event,
                                const record::Throttle& throttle) = 0;
    /// Only for an event whose attributes say that it follows tasks.
    virtual void announce(CpuServices& /*cpu*/, const Announcement& /*announcement*/) {}
    /// The task of the event, or of a copy of it, has ended. It takes no time.
    virtual void task_ended() {}
};

/// One open event, or a copy of one that a task has inherited.
struct PerfEvent {
    record::EventId id;
    EventAttributes attributes;
    EventDriver* driver = nullptr;
    EventOutput* output = nullptr;
    /// Null for a guest's own event, of which pmusim's reports say nothing.
    const Journal* journal = nullptr;
    std::shared_ptr<EventGroup> group;

    /// Set in a copy.
    PerfEvent* original = nullptr;
    std::vector<std::shared_ptr<PerfEvent>> copies;
    /// What the copies of tasks that have ended came to.
    PerfReading of_ended_copies;

    /// No task may inherit it while its copies are being taken away.
    bool closing = false;
    bool enabled = false;
    /// Its driver has it, on a counter if it needs one.
    bool active = false;
    u64 count = 0;
    Nanoseconds time_enabled = 0;
    Nanoseconds time_running = 0;
    u64 true_count = 0;
    /// The CPU's true total when true_count was last brought up to date.
    u64 true_total = 0;

    // The period: the core chooses it, and the driver counts it down.
    u64 period = 0;
    i64 period_left = 0;
    /// The period that was last loaded.
    u64 last_period = 0;
    /// A software event loads this period next.
    u64 queued_period = 0;

    // Frequency mode's latest observations.
    u64 count_at_tick = 0;
    Nanoseconds time_of_overflow = 0;

    bool throttled = false;
    /// The overflows since the tick with this number.
    u64 interrupts = 0;
    u64 interrupts_tick = 0;

    // The driver's.
    u32 code = 0;
    /// Bit n is set if the event has counter n.
    u32 counters = 0;
    u64 previous_reading = 0;
    bool stopped = true;
    std::optional<TimerId> timer;
    /// Of the latest page fault that it counted.
    u64 fault_address = 0;
    /// The truth about the overflow that ended the latest period. For reports only.
    std::optional<Overflow> overflow;
    EventTracer::Memory probed;

    PerfReading tally() const { return {count, time_enabled, time_running, true_count}; }
    void tell(CpuServices& cpu, const Record& record) const {
        if (journal != nullptr) {
            journal->write(cpu.processor().now(), record);
        }
    }
    /// Gives up the period that is under way, so that the next start of the event begins a new one.
    void abandon_period() {
        period_left = 0;
        probed.period_end_is_explained = true;
    }
    /// Before its counter is loaded again.
    void note_overflow(Processor& cpu) { overflow = cpu.instrumentation().overflows.last(counters); }
    /// The highest of its counters, which interrupts for it.
    unsigned counter() const { return std::bit_width(counters) - 1; }
};

/// Begins the next period if the present one has run out, and says whether it had. What was overshot is taken
/// off the new period, unless that is a whole period or more.
inline bool renew_period(PerfEvent& event) {
    if (event.period_left > 0) {
        return false;
    }
    const auto period = static_cast<i64>(event.period);
    event.period_left = event.period_left <= -period ? period : event.period_left + period;
    event.last_period = event.period;
    return true;
}

}  // namespace pmusim
