#pragma once

#include <linux/perf_event.h>

#include "kernel/perf/perf_event.hpp"
#include "process/memory/user_memory.hpp"

namespace pmusim::process {

using Bytes = std::vector<u8>;

/// One event's part of what read() gives.
struct CountValue {
    PerfReading tally;
    u64 id = 0;
    u64 lost_records = 0;
};

/// Lays out counts and records as one event's attributes ask, in the guest's byte order.
class RecordFormat {
public:
    RecordFormat(const perf_event_attr& attr, const DataModel& model) : attr_(attr), model_(model) {}

    bool reads_group() const { return (attr_.read_format & PERF_FORMAT_GROUP) != 0; }
    bool samples_counts() const { return (attr_.sample_type & PERF_SAMPLE_READ) != 0; }

    /// The event's own value, or those of its group, with the leader first.
    Bytes counts(std::span<const CountValue> values) const;
    Bytes sample(const record::Sample& sample, u64 address, std::span<const CountValue> values) const;
    Bytes throttle(const record::Throttle& throttle) const;
    Bytes lost(const record::Lost& lost) const;
    /// Empty if the event has not asked for that kind.
    Bytes announcement(const record::Comm& comm) const;
    Bytes announcement(const record::Mmap& map) const;
    Bytes announcement(const record::Fork& fork) const;
    Bytes announcement(const record::Exit& exit) const;

private:
    bool samples(u64 fields) const { return (attr_.sample_type & fields) != 0; }
    void put_counts(StructWriter& to, std::span<const CountValue> values) const;
    void put_call_chain(StructWriter& to, const record::Sample& sample) const;
    void put_identity(StructWriter& to, const record::Stamp& stamp, const record::EventId& event) const;
    Bytes with_header(perf_event_type type, u16 misc, const StructWriter& body) const;
    /// Any record but a sample.
    template <typename Kind>
    Bytes side_record(perf_event_type type, u16 misc, StructWriter& body, const Kind& record) const;

    perf_event_attr attr_;
    DataModel model_;
};

}  // namespace pmusim::process
