#include "kernel/perf/ring_buffer.hpp"

#include <utility>
#include <variant>

namespace pmusim {
namespace {

bool describes_task(const Record& record) {
    return std::holds_alternative<record::Comm>(record) || std::holds_alternative<record::Mmap>(record) ||
           std::holds_alternative<record::Fork>(record) || std::holds_alternative<record::Exit>(record);
}

}  // namespace

void RingBuffer::append(Picoseconds now, Record record, u64 bytes) {
    entries_.push_back({now, std::move(record), bytes});
    used_ += bytes;
    if (drained_at_ == never && (used_ >= capacity_ / 2 || reader_ == Reader::wakes_at_each_record)) {
        drained_at_ = now + reader_delay_;
    }
}

bool RingBuffer::overwrite(Picoseconds now, Record record, u64 bytes) {
    if (bytes > capacity_) {
        ++overwritten_;
        return false;
    }
    while (used_ + bytes > capacity_) {
        discard_oldest();
    }
    append(now, std::move(record), bytes);
    return true;
}

void RingBuffer::discard_oldest() {
    const Entry& oldest = entries_.front();
    if (describes_task(oldest.record)) {
        // perf makes such records anew from /proc when it ends, so that the last samples still have names.
        journal_.write(oldest.when, oldest.record);
    } else {
        ++overwritten_;
        if (const auto* sample = std::get_if<record::Sample>(&oldest.record)) {
            journal_.write(oldest.when, record::SampleDropped{sample->event, sample->stamp.cpu});
        }
    }
    used_ -= oldest.bytes;
    entries_.pop_front();
}

void RingBuffer::drain() {
    for (const Entry& entry : entries_) {
        journal_.write(entry.when, entry.record);
    }
    entries_.clear();
    used_ = 0;
    drained_at_ = never;
}

}  // namespace pmusim
