#pragma once

#include <exception>
#include <vector>

#include "cores/memory/physical_memory.hpp"

namespace pmusim::process {

struct OutOfMemory : std::exception {};

/// Hands out the pages of RAM, which must start as zeros. Only a frame's second use writes to it, so a frame
/// that nothing is stored in costs the host nothing.
class FrameAllocator {
public:
    explicit FrameAllocator(PhysicalMemory& memory);

    PhysicalMemory& memory() const { return memory_; }
    /// Stands in for all anonymous memory that has only been read.
    u64 zero_frame() const { return memory_.base(); }

    /// A frame of zeros. Throws OutOfMemory.
    u64 allocate();
    void release(u64 frame);
    u64 free_bytes() const;

private:
    PhysicalMemory& memory_;
    u64 first_unused_;
    std::vector<u64> released_;
};

}  // namespace pmusim::process
