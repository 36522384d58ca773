#pragma once

// This file declares the fields of perf's records in their order, for guests' ring buffers and for perf.data
// alike. perf_event_open(2) documents them.

#include <bit>
#include <vector>

#include <linux/perf_event.h>

#include "kernel/common/journal.hpp"

namespace pmusim {

/// A format is the part of an event's `perf_event_attr` that decides how its records are laid out.
struct RecordFormat {
    u64 sample_type = 0;
    u64 read_format = 0;
    bool sample_id_all = false;
    bool mmap2 = false;
    std::endian byte_order = std::endian::native;

    static RecordFormat of(const perf_event_attr& attr, std::endian order) {
        return {attr.sample_type, attr.read_format, attr.sample_id_all != 0, attr.mmap2 != 0, order};
    }

    bool samples(u64 fields) const { return (sample_type & fields) != 0; }
    bool reads(u64 fields) const { return (read_format & fields) != 0; }
};

/// Each event contributes one of these to the result of read(), and to a sample's PERF_SAMPLE_READ.
struct CountValue {
    PerfReading reading;
    u64 id = 0;
    u64 lost_records = 0;
};

/// These are the fields of a sample that a guest can ask for, but the journal does not carry.
struct SampleExtras {
    u64 address = 0;
    std::vector<CountValue> counts;
};

// The journal has no type for the following records.
namespace record {

struct ExtendedSample : Sample {
    SampleExtras extras;
};

/// This is the mapping of the kernel's text, which the perf tool writes itself.
struct KernelMmap : Mmap {};

struct LostSamples {
    Stamp stamp;
    EventId event;
    u64 samples = 0;
};

}  // namespace record

/// Passes the fields of a record to a coder in order. A field goes by reference, so a coder may measure it,
/// write it, or fill it in. A coder provides:
///
///     Reference<T>       `const T&`, or `T&` if the coder fills fields in
///     integers(x...)     integer fields, each as wide as its type
///     constants(x...)    the same, for fields that no member holds
///     length(vector)     the number of elements, as 64 bits; the elements follow as fields
///     text(string)       a string, and the one to eight zeros that pad it to a multiple of 8 bytes
template <typename Coder>
class RecordLayout {
    template <typename T>
    using Reference = typename Coder::template Reference<T>;

public:
    RecordLayout(const RecordFormat& format, Coder& coder) : format_(format), coder_(coder) {}

    void header(Reference<perf_event_header> fields) {
        coder_.integers(fields.type, fields.misc, fields.size);
    }

    /// Models Linux's `perf_output_read`. With PERF_FORMAT_GROUP, `values` has the leader first and then its
    /// siblings. Without it, `values` must have exactly one element.
    void counts(Reference<std::vector<CountValue>> values) {
        const bool is_group = format_.reads(PERF_FORMAT_GROUP);
        if (is_group) {
            coder_.length(values);
        }
        if (values.empty()) {
            return;
        }
        auto& first = values.front().reading;
        integers_if(!is_group, first.raw_count);
        integers_if(format_.reads(PERF_FORMAT_TOTAL_TIME_ENABLED), first.time_enabled);
        integers_if(format_.reads(PERF_FORMAT_TOTAL_TIME_RUNNING), first.time_running);
        for (auto& value : values) {
            integers_if(is_group, value.reading.raw_count);
            integers_if(format_.reads(PERF_FORMAT_ID), value.id);
            integers_if(format_.reads(PERF_FORMAT_LOST), value.lost_records);
        }
    }

    /// A format with PERF_SAMPLE_READ needs an ExtendedSample instead.
    void body(Reference<record::Sample> sample) {
        SampleExtras none;
        sample_fields(sample, none);
    }

    void body(Reference<record::ExtendedSample> sample) { sample_fields(sample, sample.extras); }

    /// Models Linux's `perf_log_throttle`.
    void body(Reference<record::Throttle> throttle) {
        coder_.integers(throttle.stamp.time, throttle.event.id, throttle.event.stream);
        sample_id(throttle);
    }

    void body(Reference<record::Lost> lost) {
        coder_.integers(lost.event.id, lost.records);
        sample_id(lost);
    }

    /// Models Linux's `perf_log_lost_samples`.
    void body(Reference<record::LostSamples> lost) {
        coder_.integers(lost.samples);
        sample_id(lost);
    }

    /// Models Linux's `perf_event_comm_output`.
    void body(Reference<record::Comm> comm) {
        coder_.integers(comm.stamp.pid, comm.stamp.tid);
        coder_.text(comm.name);
        sample_id(comm);
    }

    /// Models Linux's `perf_event_mmap_output`.
    void body(Reference<record::Mmap> map) {
        constexpr u32 prot_read_exec = 0x5;
        constexpr u32 map_private = 0x2;
        coder_.integers(map.stamp.pid, map.stamp.tid, map.start, map.length, map.file_offset);
        if (format_.mmap2) {
            // The device's numbers, the inode and its generation are zero, as they would depend on the host.
            coder_.constants(u32{0}, u32{0}, u64{0}, u64{0}, prot_read_exec, map_private);
        }
        coder_.text(map.path);
        sample_id(map);
    }

    /// Models Linux's `perf_event_task_output` for a fork.
    void body(Reference<record::Fork> fork) {
        coder_.integers(fork.child_pid, fork.stamp.pid, fork.child_tid, fork.stamp.tid, fork.stamp.time);
        sample_id(fork);
    }

    /// Models Linux's `perf_event_task_output` for an exit.
    void body(Reference<record::Exit> exit) {
        coder_.integers(exit.stamp.pid, exit.parent_pid, exit.stamp.tid, exit.parent_tid, exit.stamp.time);
        sample_id(exit);
    }

private:
    /// Models Linux's `perf_output_sample`.
    void sample_fields(Reference<record::Sample> sample, Reference<SampleExtras> extras) {
        constexpr u64 unknown_data_source = PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |
                                            PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA);
        sampled(PERF_SAMPLE_IDENTIFIER, sample.event.id);
        sampled(PERF_SAMPLE_IP, sample.pc);
        task_and_time(sample.stamp);
        sampled(PERF_SAMPLE_ADDR, extras.address);
        ids_and_cpu(sample);
        sampled(PERF_SAMPLE_PERIOD, sample.period);
        if (format_.samples(PERF_SAMPLE_READ)) {
            counts(extras.counts);
        }
        if (format_.samples(PERF_SAMPLE_CALLCHAIN)) {
            coder_.length(sample.call_chain);
            for (auto& entry : sample.call_chain) {
                coder_.integers(entry);
            }
        }
        // No modelled PMU supplies the remaining fields, so each has the value that Linux gives for "none".
        // Empty raw data has a size of 4, because the size includes the padding.
        sampled_constants(PERF_SAMPLE_RAW, u32{4}, u32{0});
        sampled_constants(PERF_SAMPLE_BRANCH_STACK, u64{0});
        sampled_constants(PERF_SAMPLE_WEIGHT_TYPE, u64{0});
        sampled_constants(PERF_SAMPLE_DATA_SRC, unknown_data_source);
        sampled_constants(PERF_SAMPLE_TRANSACTION, u64{0});
    }

    /// Models Linux's `perf_event__output_id_sample`, whose fields end every record but a sample.
    template <typename Kind>
    void sample_id(Kind& side_band) {
        if (format_.sample_id_all) {
            task_and_time(side_band.stamp);
            ids_and_cpu(side_band);
            sampled(PERF_SAMPLE_IDENTIFIER, side_band.event.id);
        }
    }

    void task_and_time(Reference<record::Stamp> stamp) {
        sampled(PERF_SAMPLE_TID, stamp.pid, stamp.tid);
        sampled(PERF_SAMPLE_TIME, stamp.time);
    }

    template <typename Kind>
    void ids_and_cpu(Kind& source) {
        sampled(PERF_SAMPLE_ID, source.event.id);
        sampled(PERF_SAMPLE_STREAM_ID, source.event.stream);
        sampled(PERF_SAMPLE_CPU, source.stamp.cpu);
        sampled_constants(PERF_SAMPLE_CPU, u32{0});  // reserved
    }

    template <typename... Integers>
    void integers_if(bool is_present, Integers&... values) {
        if (is_present) {
            coder_.integers(values...);
        }
    }

    template <typename... Integers>
    void sampled(u64 field, Integers&... values) {
        integers_if(format_.samples(field), values...);
    }

    template <typename... Integers>
    void sampled_constants(u64 field, Integers... values) {
        if (format_.samples(field)) {
            coder_.constants(values...);
        }
    }

    RecordFormat format_;
    Coder& coder_;
};

}  // namespace pmusim
