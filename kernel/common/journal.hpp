#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "base/events.hpp"
#include "kernel/common/perf_reading.hpp"

namespace pmusim {

/// What happens in a run, as typed records. Outputs are made from these alone.
namespace record {

/// Who and when, as perf stamps a record. The time is the kernel's, which may be wrong.
struct Stamp {
    Nanoseconds time = 0;
    u32 pid = 0;
    u32 tid = 0;
    u32 cpu = 0;
};

/// One of the kernel's perf events.
struct EventId {
    /// Its place among the events that the user asked for.
    u32 index = 0;
    /// Unique; `record` opens one for each CPU.
    u64 id = 0;
    /// The id again, or another for each copy that a thread or a child process has inherited.
    u64 stream = id;
};

// These went through a ring buffer, and appear when the reader drains it.

struct Sample {
    Stamp stamp;
    EventId event;
    u64 pc = 0;
    Level level = Level::user;
    u64 period = 0;
    /// With perf's markers of the levels. Empty unless the event asked for it.
    std::vector<u64> call_chain;
};

struct Throttle {
    Stamp stamp;
    EventId event;
    /// False for an UNTHROTTLE record.
    bool throttled = true;
};

struct Lost {
    Stamp stamp;
    EventId event;
    u64 records = 0;
};

struct Comm {
    Stamp stamp;
    EventId event;
    std::string name;
    /// False if the task only took a new name.
    bool exec = false;
};

struct Mmap {
    Stamp stamp;
    EventId event;
    u64 start = 0;
    u64 length = 0;
    u64 file_offset = 0;
    std::string path;
};

/// Stamped with the parent.
struct Fork {
    Stamp stamp;
    EventId event;
    u32 child_pid = 0;
    u32 child_tid = 0;
};

struct Exit {
    Stamp stamp;
    EventId event;
    u32 parent_pid = 0;
    u32 parent_tid = 0;
};

/// What `stat -I` reads each time, for each event that the user asked for. It is empty for one that was
/// refused.
struct Interval {
    /// Since the events were opened.
    Nanoseconds elapsed = 0;
    Nanoseconds length = 0;
    std::vector<std::optional<PerfReading>> growth;
};

// These are the truth, which perf does not see.

/// Time 0 of every report.
struct CommandStarted {};

/// The CPU runs this task from now on, under this name. A tid of 0 means none.
struct TaskRunning {
    u32 cpu = 0;
    u32 pid = 0;
    u32 tid = 0;
    std::string name;
};

struct InterruptTaken {
    u32 cpu = 0;
    u32 line = 0;
    bool from_pmu = false;
};

/// A handler has returned, whether or not it found the interrupt to be its own.
struct InterruptHandled {
    u32 cpu = 0;
    u32 line = 0;
    bool from_pmu = false;
    bool claimed = false;
    Picoseconds duration = 0;
};

struct Tick {
    u32 cpu = 0;
    /// What the kernel took the time to be.
    Nanoseconds clock = 0;
    /// The timer's interrupt came, but the tick's work was not done.
    bool dropped = false;
};

/// The true totals of the CPU that an event is on. Only their growth means anything.
struct TrueTotals {
    /// Of what the event is meant to count.
    u64 events = 0;
    u64 cycles = 0;
};

/// An event is in this state from now on.
struct EventState {
    enum class State : u8 {
        /// Its task is not on its CPU.
        away,
        /// Other events have the counters that it could use.
        waiting,
        /// The driver does not have this CPU's PMU, or never schedules such an event.
        unsupported,
        counting,
        /// The kernel has stopped its counter, or the whole PMU, to work on it.
        paused,
        throttled,
        /// Its task has ended.
        closed
    };

    EventId event;
    u32 cpu = 0;
    TrueTotals truth;
    State state = State::away;
};

/// The driver has added `growth` to an event's count.
struct CounterRead {
    EventId event;
    TrueTotals truth;
    i64 growth = 0;
    bool for_overflow = false;
    /// The CPU's cycle, since reset, in which the counter last overflowed. Known only in a recording.
    std::optional<u64> overflow_cycle;
};

/// The driver has written an event's counter. What it had counted since it was last read is gone.
struct CounterLoaded {
    /// What comes of a period that has ended.
    enum class Outcome : u8 { sample, restart, throttled, excluded };

    EventId event;
    TrueTotals truth;
    /// The events since the period's end, if the driver takes it to have ended.
    std::optional<u64> overshoot;
    Outcome outcome = Outcome::sample;
    /// The one that is now under way.
    u64 period = 0;
    u32 cpu = 0;
};

/// Frequency mode looks at the rate. A PeriodChange follows, unless it disbelieves what it sees.
struct RateObserved {
    EventId event;
    TrueTotals truth;
    bool from_tick = false;
};

/// It did not fit into the ring buffer.
struct SampleDropped {
    EventId event;
    u32 cpu = 0;
};

/// Frequency mode took `count` events in `interval` as the rate.
struct PeriodChange {
    EventId event;
    bool from_tick = false;
    u64 count = 0;
    Nanoseconds interval = 0;
    u64 period = 0;
    /// The period under way is far longer than the new one, and is given up.
    bool abandons = false;
};

/// The kernel's log says that the PMU's interrupt took too long on average, and how many samples a second it
/// allows from now on.
struct SampleRateLowered {
    Nanoseconds average = 0;
    Nanoseconds allowed = 0;
    u64 rate = 0;
};

}  // namespace record

using Record =
    std::variant<record::Sample, record::Throttle, record::Lost, record::Comm, record::Mmap, record::Fork,
                 record::Exit, record::Interval, record::InterruptTaken, record::Tick, record::PeriodChange,
                 record::SampleRateLowered, record::CommandStarted, record::TaskRunning,
                 record::InterruptHandled, record::EventState, record::CounterRead, record::CounterLoaded,
                 record::RateObserved, record::SampleDropped>;

/// A subscriber streams or aggregates, and never changes the run.
class JournalSubscriber {
public:
    virtual ~JournalSubscriber() = default;

    /// `when` is the true time at which the record's subject happened.
    virtual void receive(Picoseconds when, const Record& record) = 0;
};

class Journal {
public:
    void subscribe(JournalSubscriber& subscriber) { subscribers_.push_back(&subscriber); }

    void write(Picoseconds when, const Record& record) const {
        for (JournalSubscriber* subscriber : subscribers_) {
            subscriber->receive(when, record);
        }
    }

private:
    std::vector<JournalSubscriber*> subscribers_;
};

}  // namespace pmusim
