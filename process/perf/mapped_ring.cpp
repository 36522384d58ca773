#include "process/perf/mapped_ring.hpp"

#include <algorithm>

namespace pmusim::process {
namespace {

using ControlPage = perf_event_mmap_page;

}  // namespace

MappedRing::MappedRing(FrameAllocator& frames, const DataModel& model, const Shape& shape,
                       std::shared_ptr<OpenFile> file)
    : SharedPages(frames), model_(model), shape_(shape), file_(std::move(file)) {
    // An interrupt handler could not deal with a lack of memory.
    for (u64 offset = 0; offset < page_size + shape.data_bytes; offset += page_size) {
        frame_at(offset);
    }
    // The only capability is cap_bit0_is_deprecated, the second of the bit fields.
    const u64 capabilities = model.byte_order == std::endian::little ? bit(1) : bit(62);
    store(offsetof(ControlPage, capabilities), sizeof(u64), capabilities);
    store(offsetof(ControlPage, size), sizeof(u32), offsetof(ControlPage, __reserved));
    store(offsetof(ControlPage, data_offset), sizeof(u64), page_size);
    store(offsetof(ControlPage, data_size), sizeof(u64), shape.data_bytes);
}

void MappedRing::store(u64 offset, unsigned size, u64 value) {
    write(offset, StructWriter(model_).integer(size, value).bytes());
}

u64 MappedRing::tail() {
    std::array<u8, sizeof(u64)> bytes{};
    read(offsetof(ControlPage, data_tail), bytes);
    const auto value = std::bit_cast<u64>(bytes);
    return model_.byte_order == std::endian::native ? value : swap_bytes(value);
}

void MappedRing::publish(const PerfReading& tally) {
    // The lock is odd during an update, which takes no time here.
    sequence_ += 2;
    store(offsetof(ControlPage, lock), sizeof(u32), sequence_);
    store(offsetof(ControlPage, offset), sizeof(u64), tally.raw_count);
    store(offsetof(ControlPage, time_enabled), sizeof(u64), tally.time_enabled);
    store(offsetof(ControlPage, time_running), sizeof(u64), tally.time_running);
}

void MappedRing::copy_in(std::span<const u8> bytes) {
    while (!bytes.empty()) {
        const u64 place = head_ % shape_.data_bytes;
        const u64 length = std::min<u64>(bytes.size(), shape_.data_bytes - place);
        write(page_size + place, bytes.first(length));
        head_ += length;
        bytes = bytes.subspan(length);
    }
}

bool MappedRing::append(const Bytes& bytes, const RecordFormat& format, record::Lost lost) {
    lost.records = unreported_losses_;
    const Bytes report = lost.records > 0 ? format.lost(lost) : Bytes();
    const u64 unread = shape_.overwrites || shape_.data_bytes == 0 ? 0 : (head_ - tail()) % shape_.data_bytes;
    // The ring is never quite full, so that equal places mean an empty one.
    if (paused_ || unread + report.size() + bytes.size() >= shape_.data_bytes) {
        ++unreported_losses_;
        return false;
    }
    unreported_losses_ = 0;
    copy_in(report);
    copy_in(bytes);
    store(offsetof(ControlPage, data_head), sizeof(u64), head_);
    if (head_ - head_at_wakeup_ > shape_.watermark) {
        head_at_wakeup_ += shape_.watermark;
        wake_readers();
    }
    return true;
}

void MappedRing::count_sample(u64 samples) {
    if (++samples_since_wakeup_ >= samples) {
        samples_since_wakeup_ = 0;
        wake_readers();
    }
}

void MappedRing::wake_readers() {
    woken_ = true;
    for (const std::weak_ptr<OpenFile>& reader : readers_) {
        if (const std::shared_ptr<OpenFile> file = reader.lock()) {
            file->wake_waiters();
        }
    }
}

}  // namespace pmusim::process
