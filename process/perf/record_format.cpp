#include "process/perf/record_format.hpp"

#include <sys/mman.h>

namespace pmusim::process {
namespace {

constexpr unsigned half = sizeof(u32);
constexpr unsigned whole = sizeof(u64);

void put_if(StructWriter& to, bool wanted, u64 value) {
    if (wanted) {
        to.integer(whole, value);
    }
}

StructWriter& put_pair(StructWriter& to, u32 first, u32 second) {
    return to.integer(half, first).integer(half, second);
}

void put_text(StructWriter& to, const std::string& text) {
    to.text(text);
    to.pad_to(align_up(to.size(), whole));
}

}  // namespace

void RecordFormat::put_counts(StructWriter& to, std::span<const CountValue> values) const {
    const auto reads = [&](u64 field) { return (attr_.read_format & field) != 0; };
    const PerfReading& first = values.front().tally;
    to.integer(whole, reads_group() ? values.size() : first.raw_count);
    put_if(to, reads(PERF_FORMAT_TOTAL_TIME_ENABLED), first.time_enabled);
    put_if(to, reads(PERF_FORMAT_TOTAL_TIME_RUNNING), first.time_running);
    for (const CountValue& value : values) {
        put_if(to, reads_group(), value.tally.raw_count);
        put_if(to, reads(PERF_FORMAT_ID), value.id);
        put_if(to, reads(PERF_FORMAT_LOST), value.lost_records);
    }
}

Bytes RecordFormat::counts(std::span<const CountValue> values) const {
    StructWriter writer(model_);
    put_counts(writer, values);
    return writer.bytes();
}

void RecordFormat::put_call_chain(StructWriter& to, const record::Sample& sample) const {
    const u64 most_frames = attr_.sample_max_stack != 0 ? attr_.sample_max_stack : PERF_MAX_STACK_DEPTH;
    std::vector<u64> entries;
    u64 frames = 0;
    bool wanted = false;
    for (const u64 entry : sample.call_chain) {
        const bool is_marker = entry >= static_cast<u64>(PERF_CONTEXT_MAX);
        if (is_marker) {
            const bool in_kernel = entry == static_cast<u64>(PERF_CONTEXT_KERNEL);
            wanted = (in_kernel ? attr_.exclude_callchain_kernel : attr_.exclude_callchain_user) == 0;
        }
        if (wanted && frames < most_frames) {
            entries.push_back(entry);
            frames += is_marker ? 0 : 1;
        }
    }
    to.integer(whole, entries.size());
    for (const u64 entry : entries) {
        to.integer(whole, entry);
    }
}

/// The fields that a sample and the end of any other record have in common, from the id on.
void RecordFormat::put_identity(StructWriter& to, const record::Stamp& stamp,
                                const record::EventId& event) const {
    put_if(to, samples(PERF_SAMPLE_ID), event.id);
    put_if(to, samples(PERF_SAMPLE_STREAM_ID), event.stream);
    if (samples(PERF_SAMPLE_CPU)) {
        put_pair(to, stamp.cpu, 0);
    }
}

Bytes RecordFormat::with_header(perf_event_type type, u16 misc, const StructWriter& body) const {
    StructWriter header(model_);
    header.integer(half, type).integer(sizeof(u16), misc);
    header.integer(sizeof(u16), sizeof(perf_event_header) + body.size());
    Bytes bytes = header.bytes();
    bytes.insert(bytes.end(), body.bytes().begin(), body.bytes().end());
    return bytes;
}

Bytes RecordFormat::sample(const record::Sample& sample, u64 address,
                           std::span<const CountValue> values) const {
    constexpr u64 unknown_source = PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |
                                   PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA);
    StructWriter body(model_);
    put_if(body, samples(PERF_SAMPLE_IDENTIFIER), sample.event.id);
    put_if(body, samples(PERF_SAMPLE_IP), sample.pc);
    if (samples(PERF_SAMPLE_TID)) {
        put_pair(body, sample.stamp.pid, sample.stamp.tid);
    }
    put_if(body, samples(PERF_SAMPLE_TIME), sample.stamp.time);
    put_if(body, samples(PERF_SAMPLE_ADDR), address);
    put_identity(body, sample.stamp, sample.event);
    put_if(body, samples(PERF_SAMPLE_PERIOD), sample.period);
    if (samples_counts()) {
        put_counts(body, values);
    }
    if (samples(PERF_SAMPLE_CALLCHAIN)) {
        put_call_chain(body, sample);
    }
    // These PMUs have nothing to say in the rest, so Linux gives the empty value of each.
    if (samples(PERF_SAMPLE_RAW)) {
        put_pair(body, half, 0);
    }
    put_if(body, samples(PERF_SAMPLE_WEIGHT_TYPE), 0);
    put_if(body, samples(PERF_SAMPLE_DATA_SRC), unknown_source);
    put_if(body, samples(PERF_SAMPLE_TRANSACTION), 0);
    return with_header(PERF_RECORD_SAMPLE,
                       sample.level == Level::user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL, body);
}

template <typename Kind>
Bytes RecordFormat::side_record(perf_event_type type, u16 misc, StructWriter& body,
                                const Kind& record) const {
    if (attr_.sample_id_all != 0) {
        if (samples(PERF_SAMPLE_TID)) {
            put_pair(body, record.stamp.pid, record.stamp.tid);
        }
        put_if(body, samples(PERF_SAMPLE_TIME), record.stamp.time);
        put_identity(body, record.stamp, record.event);
        put_if(body, samples(PERF_SAMPLE_IDENTIFIER), record.event.id);
    }
    return with_header(type, misc, body);
}

Bytes RecordFormat::throttle(const record::Throttle& throttle) const {
    StructWriter body(model_);
    body.integer(whole, throttle.stamp.time)
        .integer(whole, throttle.event.id)
        .integer(whole, throttle.event.stream);
    return side_record(throttle.throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE, 0, body, throttle);
}

Bytes RecordFormat::lost(const record::Lost& lost) const {
    StructWriter body(model_);
    body.integer(whole, lost.event.id).integer(whole, lost.records);
    return side_record(PERF_RECORD_LOST, 0, body, lost);
}

Bytes RecordFormat::announcement(const record::Comm& comm) const {
    if (attr_.comm == 0) {
        return {};
    }
    StructWriter body(model_);
    put_text(put_pair(body, comm.stamp.pid, comm.stamp.tid), comm.name);
    return side_record(PERF_RECORD_COMM, comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0, body, comm);
}

Bytes RecordFormat::announcement(const record::Mmap& map) const {
    if (attr_.mmap == 0 && attr_.mmap2 == 0) {
        return {};
    }
    StructWriter body(model_);
    put_pair(body, map.stamp.pid, map.stamp.tid);
    body.integer(whole, map.start).integer(whole, map.length).integer(whole, map.file_offset);
    if (attr_.mmap2 != 0) {
        constexpr u64 file_identity_bytes = 24;  // device, inode and generation, which are the host's
        put_pair(body.pad_to(body.size() + file_identity_bytes), PROT_READ | PROT_EXEC, MAP_PRIVATE);
    }
    put_text(body, map.path);
    return side_record(attr_.mmap2 != 0 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, body,
                       map);
}

Bytes RecordFormat::announcement(const record::Fork& fork) const {
    StructWriter body(model_);
    put_pair(body, fork.child_pid, fork.stamp.pid);
    put_pair(body, fork.child_tid, fork.stamp.tid).integer(whole, fork.stamp.time);
    return side_record(PERF_RECORD_FORK, 0, body, fork);
}

Bytes RecordFormat::announcement(const record::Exit& exit) const {
    StructWriter body(model_);
    put_pair(body, exit.stamp.pid, exit.parent_pid);
    put_pair(body, exit.stamp.tid, exit.parent_tid).integer(whole, exit.stamp.time);
    return side_record(PERF_RECORD_EXIT, 0, body, exit);
}

}  // namespace pmusim::process
