#include "process/memory/frame_allocator.hpp"

#include <algorithm>

namespace pmusim::process {

u64 FrameAllocator::allocate() {
    if (free_bytes() < page_size) {
        throw OutOfMemory();
    }
    if (released_.empty()) {
        return take_unused();
    }
    const u64 frame = released_.back();
    released_.pop_back();
    owners_[index_of(frame)] = 1;
    std::ranges::fill(memory_.modify(frame, page_size), 0);
    return frame;
}

u64 FrameAllocator::take_unused() {
    // Gaps of two keep a buffer spread evenly over an L1 whose ways are two pages long.
    constexpr u32 gap_frames = 2;
    while (first_unused() < memory_.base() + memory_.size()) {
        const u64 frame = first_unused();
        const bool is_in_gap = gap_period_ > 0 && index_of(frame) % gap_period_ >= gap_period_ - gap_frames;
        owners_.push_back(is_in_gap ? 0 : 1);
        if (!is_in_gap) {
            return frame;
        }
        skipped_.push_back(frame);
    }
    const u64 frame = skipped_.back();
    skipped_.pop_back();
    owners_[index_of(frame)] = 1;
    return frame;
}

void FrameAllocator::share(u64 frame) {
    if (frame != zero_frame()) {
        ++owners_[index_of(frame)];
    }
}

void FrameAllocator::release(u64 frame) {
    if (frame != zero_frame() && --owners_[index_of(frame)] == 0) {
        released_.push_back(frame);
    }
}

u64 FrameAllocator::free_bytes() const {
    return memory_.base() + memory_.size() - first_unused() +
           (released_.size() + skipped_.size()) * page_size;
}

}  // namespace pmusim::process
