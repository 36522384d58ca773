#include "kernel/process/memory/frame_allocator.hpp"

#include <algorithm>

namespace pmusim::process {

FrameAllocator::FrameAllocator(PhysicalMemory& memory)
    : memory_(memory), first_unused_(zero_frame() + page_size) {}

u64 FrameAllocator::allocate() {
    if (free_bytes() < page_size) {
        throw OutOfMemory();
    }
    if (released_.empty()) {
        first_unused_ += page_size;
        return first_unused_ - page_size;
    }
    const u64 frame = released_.back();
    released_.pop_back();
    std::ranges::fill(memory_.modify(frame, page_size), 0);
    return frame;
}

void FrameAllocator::release(u64 frame) {
    if (frame != zero_frame()) {
        released_.push_back(frame);
    }
}

u64 FrameAllocator::free_bytes() const {
    return memory_.base() + memory_.size() - first_unused_ + released_.size() * page_size;
}

}  // namespace pmusim::process
