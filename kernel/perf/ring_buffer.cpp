#include "kernel/perf/ring_buffer.hpp"

#include <utility>

namespace pmusim {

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
