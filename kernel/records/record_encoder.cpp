#include "kernel/records/record_encoder.hpp"

namespace pmusim {
namespace encoding {
namespace {

perf_event_header make_header(perf_event_type type, int misc = 0) {
    return {.type = type, .misc = static_cast<u16>(misc)};
}

perf_event_type mmap_type(const RecordFormat& format) {
    return format.mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP;
}

}  // namespace

perf_event_header header_of(const RecordFormat& /*format*/, const record::Sample& sample) {
    return make_header(PERF_RECORD_SAMPLE,
                       sample.level == Level::user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::Throttle& throttle) {
    return make_header(throttle.throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE);
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::Lost& /*lost*/) {
    return make_header(PERF_RECORD_LOST);
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::LostSamples& /*lost*/) {
    return make_header(PERF_RECORD_LOST_SAMPLES);
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::Comm& comm) {
    return make_header(PERF_RECORD_COMM, comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
}

perf_event_header header_of(const RecordFormat& format, const record::Mmap& map) {
    return make_header(mmap_type(format),
                       PERF_RECORD_MISC_USER | (map.is_executable() ? 0 : PERF_RECORD_MISC_MMAP_DATA));
}

perf_event_header header_of(const RecordFormat& format, const record::KernelMmap& /*map*/) {
    return make_header(mmap_type(format), PERF_RECORD_MISC_KERNEL);
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::Fork& /*fork*/) {
    return make_header(PERF_RECORD_FORK);
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::Exit& /*exit*/) {
    return make_header(PERF_RECORD_EXIT);
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::Switch& change) {
    return make_header(change.cpu_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
                       (change.out ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
                           (change.preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));
}

perf_event_header header_of(const RecordFormat& /*format*/, const record::Read& /*read*/) {
    return make_header(PERF_RECORD_READ);
}

}  // namespace encoding

void encode_counts(const RecordFormat& format, const std::vector<CountValue>& values,
                   std::vector<u8>& bytes) {
    encoding::SizeCounter counter;
    RecordLayout measured(format, counter);
    measured.counts(values);
    bytes.resize(counter.size());
    encoding::FieldWriter writer(bytes.data(), format.byte_order);
    RecordLayout written(format, writer);
    written.counts(values);
}

}  // namespace pmusim
