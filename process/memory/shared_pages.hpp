#pragma once

#include <map>
#include <optional>

#include "process/memory/frame_allocator.hpp"

namespace pmusim::process {

/// Holds memory that every region which maps it shares, and that the kernel may use too. It starts as zeros,
/// and a page gets a frame when it is first touched.
class SharedPages {
public:
    explicit SharedPages(FrameAllocator& frames) : allocator_(frames) {}
    SharedPages(const SharedPages&) = delete;
    SharedPages& operator=(const SharedPages&) = delete;
    virtual ~SharedPages();

    /// Returns the frame of the page at `offset`, or nothing if there is no such page. Throws OutOfMemory.
    std::optional<u64> frame_at(u64 offset);
    bool has_frame(u64 offset) const { return frames_.contains(offset); }
    /// Copies the page at `offset` into `page`, which must hold zeros, without allocating a frame. Returns
    /// false if there is no such page.
    bool peek(u64 offset, std::span<u8> page) const;
    /// Every page of the range must exist. Throws OutOfMemory.
    void read(u64 offset, std::span<u8> bytes);
    void write(u64 offset, std::span<const u8> bytes);

    /// Makes a range read as zeros, for MADV_REMOVE.
    void clear(u64 start, u64 end);

    /// Is called before the page at `offset` is written through a mapping.
    virtual void mark_dirty(u64 /*offset*/) {}

protected:
    /// Writes a page's initial content over zeros. Returns false if there is no such page.
    virtual bool fill(u64 /*offset*/, std::span<u8> /*page*/) const { return true; }

    PhysicalMemory& memory() const { return allocator_.memory(); }
    /// Maps the offset of each page that has been touched to its frame.
    const std::map<u64, u64>& frames() const { return frames_; }

private:
    FrameAllocator& allocator_;
    std::map<u64, u64> frames_;
};

}  // namespace pmusim::process
