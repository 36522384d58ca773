#pragma once

#include <deque>

#include "kernel/perf/measurement.hpp"
#include "kernel/perf/perf_core.hpp"
#include "kernel/perf/ring_buffer.hpp"

namespace pmusim {

/// What `perf stat` and `perf record` ask of the kernel: it opens a measurement's events, and reads their
/// counts and ring buffers.
class PerfTool final : private EventOutput {
public:
    PerfTool(PerfCore& core, Measurement measurement, const PerfSettings& settings, const Journal& journal);

    /// Just before the command executes. Events on a CPU count from now, and events on the command from then.
    void start(CpuServices& cpu, TaskId command);

    // For after the run.
    /// Empties the ring buffers into the journal, and ends the last interval.
    void finish(Picoseconds end);
    std::vector<EventReading> readings() const;
    u64 dropped_records() const;

private:
    /// One event that the user asked for.
    struct Request {
        /// One for each target, unless it was refused.
        std::deque<PerfEvent> events;
        std::optional<Refusal> refusal;
        /// The event leads a group of which a member was refused.
        bool lacks_member = false;
        PerfReading at_last_interval;
    };

    bool write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) override;
    void write_throttle(CpuServices& cpu, const PerfEvent& event, const record::Throttle& throttle) override;
    void write_announcement(CpuServices& cpu, const Announcement& announcement);

    std::vector<EventTarget> targets(TaskId command) const;
    std::optional<Refusal> open(CpuServices& cpu, u32 index, const std::vector<EventTarget>& targets);
    bool is_readable(u32 index) const;
    PerfReading read(u32 index) const;
    void await_interval(CpuServices& cpu, Nanoseconds deadline);
    void end_interval(Picoseconds now);

    PerfCore& core_;
    Measurement measurement_;
    const Journal& journal_;
    std::deque<RingBuffer> rings_;
    std::vector<Request> requests_;
    std::vector<PerfEvent*> opened_;
    std::optional<Picoseconds> started_at_;
    Nanoseconds last_interval_ = 0;
};

}  // namespace pmusim
