#include "process/perf/mapped_ring.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace pmusim::process {
namespace {

using UserPage = perf_event_mmap_page;

/// These are the positions of the page's `cap_` bit fields.
enum Capability : u8 { bit0_is_deprecated = 1, user_rdpmc, user_time, user_time_zero, user_time_short };

}  // namespace

MappedRing::MappedRing(FrameAllocator& frames, const DataModel& model, const Options& options,
                       std::shared_ptr<OpenFile> file)
    : SharedPages(frames), model_(model), options_(options), file_(std::move(file)) {
    // Every page is allocated now, because an interrupt handler could not recover from a lack of memory.
    for (u64 offset = 0; offset < page_size + options.data_bytes; offset += page_size) {
        frame_at(offset);
    }
    update_user_page({});
    store(offsetof(UserPage, size), sizeof(u32), offsetof(UserPage, __reserved));
    store(offsetof(UserPage, data_offset), sizeof(u64), page_size);
    store(offsetof(UserPage, data_size), sizeof(u64), options.data_bytes);
}

void MappedRing::store(u64 offset, unsigned size, u64 value) {
    const bool is_little = model_.byte_order == std::endian::little;
    const auto bytes = std::bit_cast<std::array<u8, sizeof(u64)>>(
        model_.byte_order == std::endian::native ? value : swap_bytes(value));
    write(offset, is_little ? std::span(bytes).first(size) : std::span(bytes).last(size));
}

u64 MappedRing::tail() {
    std::array<u8, sizeof(u64)> bytes{};
    read(offsetof(UserPage, data_tail), bytes);
    const auto value = std::bit_cast<u64>(bytes);
    return model_.byte_order == std::endian::native ? value : swap_bytes(value);
}

void MappedRing::update_user_page(const UserPageValues& values) {
    // Linux makes the sequence lock odd during an update. An update takes no time here, so it stays even.
    sequence_ += 2;
    const UserCounter counter = values.counter.value_or(UserCounter{});
    store(offsetof(UserPage, lock), sizeof(u32), sequence_);
    store(offsetof(UserPage, index), sizeof(u32), counter.index);
    store(offsetof(UserPage, pmc_width), sizeof(u16), counter.width);
    store(offsetof(UserPage, offset), sizeof(u64), values.reading.raw_count);
    store(offsetof(UserPage, time_enabled), sizeof(u64), values.reading.time_enabled);
    store(offsetof(UserPage, time_running), sizeof(u64), values.reading.time_running);

    // A big-endian ABI allocates bit fields from the highest bit down.
    const auto capability = [this](Capability which) {
        return bit(model_.byte_order == std::endian::little ? which : 63 - which);
    };
    u64 capabilities = capability(bit0_is_deprecated) | (values.counter ? capability(user_rdpmc) : 0);
    if (values.clock_rate) {
        // Models arm64's `arch_perf_update_userpage`. The counter and perf's clock both start from zero at
        // boot.
        constexpr unsigned counter_bits = 56;
        const unsigned shift = 31 - std::bit_width(nanoseconds_per_second / *values.clock_rate / 2);
        capabilities |= capability(user_time) | capability(user_time_zero) | capability(user_time_short);
        store(offsetof(UserPage, time_shift), sizeof(u16), shift);
        store(offsetof(UserPage, time_mult), sizeof(u32),
              divide_rounding_up(nanoseconds_per_second << shift, *values.clock_rate));
        store(offsetof(UserPage, time_offset), sizeof(u64), -values.time);
        store(offsetof(UserPage, time_mask), sizeof(u64), low_mask(counter_bits));
    }
    store(offsetof(UserPage, capabilities), sizeof(u64), capabilities);
}

/// Models Linux's `perf_output_copy`.
void MappedRing::copy_in(std::span<const u8> bytes) {
    written_ += bytes.size();
    u64 position = options_.is_backward ? head() : head() - bytes.size();
    while (!bytes.empty()) {
        const u64 offset = position % options_.data_bytes;
        const u64 length = std::min<u64>(bytes.size(), options_.data_bytes - offset);
        write(page_size + offset, bytes.first(length));
        position += length;
        bytes = bytes.subspan(length);
    }
}

u64 MappedRing::free_bytes() {
    if (paused_ || options_.data_bytes == 0) {
        return 0;
    }
    const u64 distance = options_.is_backward ? tail() - head() : head() - tail();
    const u64 unread = options_.overwrites ? 0 : distance % options_.data_bytes;
    // One byte always stays free, so that equal offsets of the head and the tail mean an empty ring.
    return options_.data_bytes - unread - 1;
}

/// Models Linux's `perf_output_put_handle`.
void MappedRing::publish_head() {
    // Linux keeps the head in a long.
    store(offsetof(UserPage, data_head), sizeof(u64), head() & low_mask(8 * model_.word_size));
    if (written_ - written_at_wakeup_ > options_.watermark) {
        written_at_wakeup_ += options_.watermark;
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
