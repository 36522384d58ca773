#pragma once

#include <deque>

#include "kernel/perf/measurement.hpp"
#include "kernel/perf/perf_core.hpp"
#include "kernel/perf/ring_buffer.hpp"

namespace pmusim {

/// Models the user-space tool, `perf stat` and `perf record`. It opens a measurement's events, and reads
/// their counts and ring buffers. The functions that the comments name are in Linux's tools/perf unless they
/// say otherwise.
class PerfTool final : private EventOutput {
public:
    PerfTool(PerfCore& core, Measurement measurement, const PerfSettings& settings, const Journal& journal);

    /// Opens the events, just before the command executes. Events on a CPU count from now, and events on the
    /// command count from its exec. Models the start of `__run_perf_stat`, and `record__open`.
    void start(CpuServices& cpu, TaskId command);

    /// Empties the ring buffers into the journal and ends the last interval, once the run is over. Models the
    /// last call of `record__mmap_read_all`.
    void finish(Picoseconds end);
    /// Returns a reading for each requested event, once the run is over. Models `read_counters`.
    std::vector<EventReading> readings() const;
    /// Returns how many records did not fit into the ring buffers.
    u64 dropped_records() const;

private:
    /// A Request is the state of one event that the user asked for.
    struct Request {
        /// There is one event for each target, or none if the kernel refused it.
        std::deque<PerfEvent> events;
        std::optional<Refusal> refusal;
        /// The event leads a group of which a member was refused.
        bool lacks_member = false;
        PerfReading at_last_interval;
    };

    /// Models the kernel's `perf_output_sample`.
    bool write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) override;
    /// Models the output in the kernel's `perf_log_throttle`.
    void write_throttle(CpuServices& cpu, const PerfEvent& event, const record::Throttle& throttle) override;
    /// Writes a side-band record to this CPU's ring buffer, under the id of the first event. That is perf's
    /// tracking event.
    void store_side_band(CpuServices& cpu, const SideBandRecord& side_band);

    /// Returns the task and CPU of each perf_event_open for one event. Models `evlist__create_maps`.
    std::vector<EventTarget> targets(TaskId command) const;
    /// Opens one requested event on every target. Models `evsel__open`.
    std::optional<Refusal> open(CpuServices& cpu, u32 index, const std::vector<EventTarget>& targets);
    /// Returns whether perf can read the event. It reads a group in one call, and gives up unless the answer
    /// has a count for each member. Models `evsel__process_group_data`.
    bool is_readable(u32 index) const;
    /// Returns the sum of a requested event over its targets. Models `read_counter_cpu` and
    /// `perf_stat_process_counter`.
    PerfReading read(u32 index) const;
    /// Sets the timer for the next reading of `stat -I`. Models the loop in `dispatch_events`.
    void await_interval(CpuServices& cpu, Nanoseconds deadline);
    /// Writes each event's growth since the last interval to the journal. Models `process_interval`.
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
