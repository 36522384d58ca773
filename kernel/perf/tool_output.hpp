#pragma once

#include <deque>
#include <vector>

#include "kernel/perf/perf_core.hpp"
#include "kernel/perf/recorded_events.hpp"
#include "kernel/perf/ring_buffer.hpp"

namespace pmusim {

/// This is the output of the perf tool's events. For `record` it has the ring buffers, and for `stat`, whose
/// events write nothing, it is empty. Models perf's `evlist__mmap`.
class ToolOutput final : public EventOutput {
public:
    ToolOutput(PerfCore& core, const Measurement& measurement, const RecordedEvents& recorded,
               const PerfSettings& settings, const Journal& journal);

    /// Writes a record that describes a task, under the id of the tracking event.
    void write_task_record(CpuServices& cpu, const SideBandRecord& side_band);
    /// Empties the ring buffers into the journal. Models the last call of perf's `record__mmap_read_all`.
    void drain();
    /// Returns how many records did not fit into the ring buffers, or were overwritten.
    u64 dropped_records() const;

    /// Models the kernel's `perf_output_sample`.
    bool write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) override;
    void write_throttle(CpuServices& cpu, const PerfEvent& event, const record::Throttle& throttle) override;
    /// Takes the side-band records that write_task_record() does not get.
    void write_side_band(CpuServices& cpu, const SideBandRecord& side_band) override;
    u64 lost_records(const PerfEvent& event) const override { return lost_[event.id.id]; }

private:
    struct Stream {
        RecordFormat format;
        bool overwrites = false;
    };

    unsigned ring_index(CpuServices& cpu) const { return has_one_ring_ ? 0 : cpu.processor().index(); }
    /// Writes a record in the format of the event that it names, and returns whether it has found room.
    template <typename Kind>
    bool write(CpuServices& cpu, const Kind& record);

    PerfCore& core_;
    u64 ring_bytes_;
    bool has_one_ring_;
    u32 tracking_;
    /// There is one stream for each recorded event.
    std::vector<Stream> streams_;
    /// As in perf, each CPU has one ring buffer for the events that overwrite, and one for the others.
    std::deque<RingBuffer> rings_;
    std::deque<RingBuffer> overwritten_rings_;
    /// The index is an event's id.
    std::vector<u64> lost_;
};

}  // namespace pmusim
