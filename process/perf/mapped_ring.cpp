#include "process/perf/mapped_ring.hpp"

#include <algorithm>

namespace pmusim::process {
namespace {

using UserPage = perf_event_mmap_page;

}  // namespace

MappedRing::MappedRing(FrameAllocator& frames, const DataModel& model, const Options& options,
                       std::shared_ptr<OpenFile> file)
    : SharedPages(frames), model_(model), options_(options), file_(std::move(file)) {
    // Every page is allocated now, because an interrupt handler could not recover from a lack of memory.
    for (u64 offset = 0; offset < page_size + options.data_bytes; offset += page_size) {
        frame_at(offset);
    }
    // The only capability is cap_bit0_is_deprecated, the second of the bit fields.
    const u64 capabilities = model.byte_order == std::endian::little ? bit(1) : bit(62);
    store(offsetof(UserPage, capabilities), sizeof(u64), capabilities);
    store(offsetof(UserPage, size), sizeof(u32), offsetof(UserPage, __reserved));
    store(offsetof(UserPage, data_offset), sizeof(u64), page_size);
    store(offsetof(UserPage, data_size), sizeof(u64), options.data_bytes);
}

void MappedRing::store(u64 offset, unsigned size, u64 value) {
    write(offset, StructWriter(model_).integer(size, value).bytes());
}

u64 MappedRing::tail() {
    std::array<u8, sizeof(u64)> bytes{};
    read(offsetof(UserPage, data_tail), bytes);
    const auto value = std::bit_cast<u64>(bytes);
    return model_.byte_order == std::endian::native ? value : swap_bytes(value);
}

void MappedRing::update_user_page(const PerfReading& reading) {
    // Linux makes the sequence lock odd during an update. An update takes no time here, so it stays even.
    sequence_ += 2;
    store(offsetof(UserPage, lock), sizeof(u32), sequence_);
    store(offsetof(UserPage, offset), sizeof(u64), reading.raw_count);
    store(offsetof(UserPage, time_enabled), sizeof(u64), reading.time_enabled);
    store(offsetof(UserPage, time_running), sizeof(u64), reading.time_running);
}

/// Models Linux's `perf_output_copy`.
void MappedRing::copy_in(std::span<const u8> bytes) {
    while (!bytes.empty()) {
        const u64 offset = head_ % options_.data_bytes;
        const u64 length = std::min<u64>(bytes.size(), options_.data_bytes - offset);
        write(page_size + offset, bytes.first(length));
        head_ += length;
        bytes = bytes.subspan(length);
    }
}

u64 MappedRing::free_bytes() {
    if (paused_ || options_.data_bytes == 0) {
        return 0;
    }
    const u64 unread = options_.overwrites ? 0 : (head_ - tail()) % options_.data_bytes;
    // One byte always stays free, so that equal offsets of the head and the tail mean an empty ring.
    return options_.data_bytes - unread - 1;
}

/// Models Linux's `perf_output_put_handle`.
void MappedRing::publish_head() {
    store(offsetof(UserPage, data_head), sizeof(u64), head_);
    if (head_ - head_at_wakeup_ > options_.watermark) {
        head_at_wakeup_ += options_.watermark;
        wake_readers();
    }
}

void MappedRing::count_wakeup_event(u64 wakeup_events) {
    if (++samples_since_wakeup_ >= wakeup_events) {
        samples_since_wakeup_ = 0;
        wake_readers();
    }
}

/// Models Linux's `ring_buffer_wakeup`.
void MappedRing::wake_readers() {
    woken_ = true;
    for (const std::weak_ptr<OpenFile>& reader : readers_) {
        if (const std::shared_ptr<OpenFile> file = reader.lock()) {
            file->wake_waiters();
        }
    }
}

}  // namespace pmusim::process
