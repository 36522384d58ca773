#pragma once

#include <exception>
#include <vector>

#include "cores/memory/physical_memory.hpp"

namespace pmusim::process {

struct OutOfMemory : std::exception {};

/// Hands out the pages of RAM, which must start as zeros. Only a frame's second use writes to it, so a frame
/// that nothing is stored in costs the host nothing.
///
/// A running system's free pages are not spread evenly over the sets of a cache, so a buffer of the cache's
/// size does not quite fit. A regular pattern stands in for that: the last two of every `gap_period` frames
/// are handed out only when no others are left.
class FrameAllocator {
public:
    /// With a period of 0, frames are allocated in order.
    explicit FrameAllocator(PhysicalMemory& memory, u32 gap_period = 0)
        : memory_(memory), gap_period_(gap_period) {}

    PhysicalMemory& memory() const { return memory_; }
    /// Returns the frame that backs all anonymous pages that have only been read.
    u64 zero_frame() const { return memory_.base(); }

    /// Returns a frame filled with zeros. Throws OutOfMemory.
    u64 allocate();
    /// Gives a frame one more owner. It is free again when each has released it.
    void share(u64 frame);
    void release(u64 frame);
    bool is_shared(u64 frame) const { return frame == zero_frame() || owners_[index_of(frame)] > 1; }
    u64 free_bytes() const;

private:
    u64 index_of(u64 frame) const { return (frame - zero_frame()) >> page_shift; }
    u64 first_unused() const { return zero_frame() + owners_.size() * page_size; }

    u64 take_unused();

    PhysicalMemory& memory_;
    u32 gap_period_;
    /// Holds the reference count of each frame that has ever been used or skipped.
    std::vector<u32> owners_ = {1};
    std::vector<u64> released_;
    std::vector<u64> skipped_;
};

}  // namespace pmusim::process
