#pragma once

// This file declares the fields of perf's records in their order, for guests' ring buffers and for perf.data
// alike. perf_event_open(2) documents them.

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include <linux/perf_event.h>

#include "kernel/common/event_attributes.hpp"
#include "kernel/common/journal.hpp"

namespace pmusim {

/// A record's header gives its size in 16 bits.
inline constexpr u64 max_record_size = std::numeric_limits<u16>::max();

/// A format is the part of an event's `perf_event_attr` that decides how its records are laid out.
struct RecordFormat {
    u64 sample_type = 0;
    u64 read_format = 0;
    bool sample_id_all = false;
    bool mmap2 = false;
    std::endian byte_order = std::endian::native;
    u64 branch_sample_type = 0;
    u64 user_registers = 0;
    u64 interrupt_registers = 0;

    static RecordFormat of(const perf_event_attr& attr, std::endian order) {
        return {
            attr.sample_type,        attr.read_format,      attr.sample_id_all != 0, attr.mmap2 != 0, order,
            attr.branch_sample_type, attr.sample_regs_user, attr.sample_regs_intr};
    }

    static RecordFormat of(const EventAttributes& event, std::endian order = std::endian::native) {
        return {event.sample_type,    event.read_format,        event.sample_id_all, event.mmap2, order, 0,
                event.user_registers, event.interrupt_registers};
    }

    bool samples(u64 fields) const { return (sample_type & fields) != 0; }
    bool reads(u64 fields) const { return (read_format & fields) != 0; }
};

// The journal has no type for the following records.
namespace record {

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
///     array(vector, n)   n integers of the vector's type. An encoder adds zeros to a shorter vector. A
///     decoder
///                        must check n, and may skip the integers and leave the vector alone.
///     text(string)       a string, and the one to eight zeros that pad it to a multiple of 8 bytes
///
/// A decoder takes what the header says from the header: a sample's level, a COMM's `exec`, a throttle's
/// direction and the flags of a switch. It must set a switch's `cpu_wide` before it asks for the body.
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

    /// A decoder calls sample_body() instead, with extras that it can fill in.
    void body(Reference<record::Sample> sample) {
        static const SampleExtras none;
        sample_body(sample, sample.extras ? *sample.extras : none);
    }

    /// Models Linux's `perf_output_sample`.
    void sample_body(Reference<record::Sample> sample, Reference<SampleExtras> extras) {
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
            coder_.array(sample.call_chain, sample.call_chain.size());
        }
        // The bits from PERF_SAMPLE_RAW up stand for the remaining fields, but for PERF_SAMPLE_IDENTIFIER.
        if (format_.samples(~u64{PERF_SAMPLE_RAW - 1} & ~u64{PERF_SAMPLE_IDENTIFIER})) {
            fields_after_call_chain(extras);
        }
    }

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

    void body(Reference<record::Mmap> map) { mmap_body(map, format_.mmap2); }

    /// A file can have both kinds of record, so a decoder takes `is_mmap2` from the header. Models Linux's
    /// `perf_event_mmap_output`.
    void mmap_body(Reference<record::Mmap> map, bool is_mmap2) {
        coder_.integers(map.stamp.pid, map.stamp.tid, map.start, map.length, map.file_offset);
        integers_if(is_mmap2, map.device_major, map.device_minor, map.inode, map.inode_generation,
                    map.protection, map.flags);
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

    /// Models Linux's `perf_event_switch_output`.
    void body(Reference<record::Switch> change) {
        integers_if(change.cpu_wide, change.other_pid, change.other_tid);
        sample_id(change);
    }

    /// Models Linux's `perf_event_read_event`.
    void body(Reference<record::Read> read) {
        coder_.integers(read.stamp.pid, read.stamp.tid);
        counts(read.counts);
        sample_id(read);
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

private:
    void fields_after_call_chain(Reference<SampleExtras> extras) {
        sized_bytes(PERF_SAMPLE_RAW, extras.raw);
        if (format_.samples(PERF_SAMPLE_BRANCH_STACK)) {
            branch_stack(extras.branches);
        }
        registers(PERF_SAMPLE_REGS_USER, format_.user_registers, extras.user_registers);
        sized_bytes(PERF_SAMPLE_STACK_USER, extras.user_stack);
        if (extras.user_stack.size != 0) {
            sampled(PERF_SAMPLE_STACK_USER, extras.user_stack_copied);
        }
        sampled(PERF_SAMPLE_WEIGHT_TYPE, extras.weight);
        sampled(PERF_SAMPLE_DATA_SRC, extras.data_source);
        sampled(PERF_SAMPLE_TRANSACTION, extras.transaction);
        registers(PERF_SAMPLE_REGS_INTR, format_.interrupt_registers, extras.interrupt_registers);
        sampled(PERF_SAMPLE_PHYS_ADDR, extras.physical_address);
        sampled(PERF_SAMPLE_CGROUP, extras.cgroup);
        sampled(PERF_SAMPLE_DATA_PAGE_SIZE, extras.data_page_size);
        sampled(PERF_SAMPLE_CODE_PAGE_SIZE, extras.code_page_size);
        sized_bytes(PERF_SAMPLE_AUX, extras.aux);
    }

    template <typename Sized>
    void sized_bytes(u64 field, Sized& sized) {
        if (format_.samples(field)) {
            coder_.integers(sized.size);
            coder_.array(sized.bytes, sized.size);
        }
    }

    void registers(u64 field, u64 mask, Reference<SampledRegisters> sampled_registers) {
        if (format_.samples(field)) {
            coder_.integers(sampled_registers.abi);
            coder_.array(sampled_registers.values,
                         sampled_registers.abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : std::popcount(mask));
        }
    }

    void branch_stack(Reference<BranchStack> branches) {
        constexpr u64 words_per_branch = sizeof(perf_branch_entry) / sizeof(u64);
        // This is PERF_SAMPLE_BRANCH_COUNTERS, which only the headers of Linux 6.8 and later have.
        constexpr u64 has_counters = bit(19);
        coder_.integers(branches.count);
        integers_if((format_.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0, branches.hardware_index);
        // The bound keeps a damaged count from wrapping round to a size that fits.
        const u64 count = std::min(branches.count, max_record_size);
        coder_.array(branches.words, count * words_per_branch);
        coder_.array(branches.counters, (format_.branch_sample_type & has_counters) != 0 ? count : 0);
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
