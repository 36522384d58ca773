#include "kernel/perf/ring_buffer.hpp"

#include <utility>

namespace pmusim {

bool RingBuffer::make_room(Picoseconds now, u64 bytes, const record::Stamp& stamp,
                           const record::EventId& event) {
    constexpr u64 lost_record_bytes = side_record_bytes + 2 * sizeof(u64);
    if (now >= drained_at_) {
        drain();
    }
    if (used_ + bytes + (unreported_ > 0 ? lost_record_bytes : 0) > capacity_) {
        ++dropped_;
        ++unreported_;
        return false;
    }
    if (unreported_ > 0) {
        append(now, record::Lost{stamp, event, std::exchange(unreported_, 0)}, lost_record_bytes);
    }
    return true;
}

void RingBuffer::append(Picoseconds now, Record record, u64 bytes) {
    records_.emplace_back(now, std::move(record));
    used_ += bytes;
    if (used_ >= capacity_ / 2 && drained_at_ == never) {
        drained_at_ = now + reader_delay_;
    }
}

void RingBuffer::drain() {
    for (const auto& [when, record] : records_) {
        journal_.write(when, record);
    }
    records_.clear();
    used_ = 0;
    drained_at_ = never;
}

}  // namespace pmusim
