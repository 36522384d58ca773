#include "kernel/perf/tool_output.hpp"

#include <variant>

#include "kernel/perf/event_log.hpp"

namespace pmusim {

ToolOutput::ToolOutput(PerfCore& core, const Measurement& measurement, const RecordedEvents& recorded,
                       const PerfSettings& settings, const Journal& journal)
    : core_(core),
      ring_bytes_(measurement.ring_bytes.value_or(0)),
      has_one_ring_(measurement.record.has_one_ring),
      tracking_(recorded.tracking),
      lost_(event_id(recorded.events.size(), 0, core.cpu_count())) {
    using Reader = RingBuffer::Reader;
    for (const EventRequest& event : recorded.events) {
        streams_.push_back({RecordFormat::of(event.attributes), event.attributes.write_backward});
    }
    const Reader reader =
        measurement.record.is_unbuffered ? Reader::wakes_at_each_record : Reader::wakes_at_half;
    for (unsigned cpu = 0; measurement.ring_bytes && cpu < core.cpu_count(); ++cpu) {
        rings_.emplace_back(ring_bytes_, settings.reader_delay, journal, reader);
        overwritten_rings_.emplace_back(ring_bytes_, 0, journal, Reader::reads_at_end);
    }
}

template <typename Kind>
bool ToolOutput::write(CpuServices& cpu, const Kind& record) {
    const Stream& stream = streams_[event_index_of(record.event.id, core_.cpu_count())];
    RingBuffer& ring = (stream.overwrites ? overwritten_rings_ : rings_)[ring_index(cpu)];
    if (ring.write(cpu.processor().now(), record, encoded_size(stream.format, record), stream.format)) {
        return true;
    }
    ++lost_[record.event.id];
    return false;
}

bool ToolOutput::write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) {
    if (write(cpu, sample)) {
        core_.profiler().add_sample(cpu.processor(), sample, event.overflow);
    } else {
        PMUSIM_LOG_EVENT(cpu.processor(), event, warn,
                         "sample lost: the ring buffer of {} bytes is full; -m makes it larger", ring_bytes_);
        event.write_to_journal(cpu, record::SampleDropped{event.id, cpu.processor().index()});
    }
    return true;
}

void ToolOutput::write_throttle(CpuServices& cpu, const PerfEvent& /*event*/,
                                const record::Throttle& throttle) {
    write(cpu, throttle);
}

void ToolOutput::write_side_band(CpuServices& cpu, const SideBandRecord& side_band) {
    if (const auto* read = std::get_if<record::Read>(&side_band)) {
        write(cpu, *read);
    } else if (const auto* map = std::get_if<record::Mmap>(&side_band);
               map != nullptr ? !map->is_executable() : std::holds_alternative<record::Switch>(side_band)) {
        write_task_record(cpu, side_band);
    }
}

// The tracking event may be a dummy that the user did not ask for, so the index is that of the first event.
void ToolOutput::write_task_record(CpuServices& cpu, const SideBandRecord& side_band) {
    std::visit(
        [&](auto record) {
            record.event = {0, event_id(tracking_, ring_index(cpu), core_.cpu_count())};
            write(cpu, record);
        },
        side_band);
}

void ToolOutput::drain() {
    for (std::deque<RingBuffer>* rings : {&rings_, &overwritten_rings_}) {
        for (RingBuffer& ring : *rings) {
            ring.drain();
        }
    }
}

u64 ToolOutput::dropped_records() const {
    u64 dropped = 0;
    for (const std::deque<RingBuffer>* rings : {&rings_, &overwritten_rings_}) {
        for (const RingBuffer& ring : *rings) {
            dropped += ring.dropped_records();
        }
    }
    return dropped;
}

}  // namespace pmusim
