#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "process/memory/free_ranges.hpp"
#include "process/memory/page_table.hpp"
#include "process/memory/shared_pages.hpp"

namespace pmusim::process {

/// Supplies the initial content of a region's pages.
struct PageSource {
    /// The path is empty if the source is not a file.
    std::string path;
    /// Fills `bytes` from `offset` on, and returns how many bytes the source had.
    std::function<u64(u64 offset, std::span<u8> bytes)> read_at;
};

/// A Region is a range of whole pages with one protection, like Linux's `vm_area_struct`.
struct Region {
    u64 start = 0;
    u64 end = 0;
    /// The protection is a mask of PROT_READ, PROT_WRITE and PROT_EXEC.
    int protection = 0;
    /// The source is null for anonymous memory.
    std::shared_ptr<const PageSource> source;
    /// This is the offset of `start` in the source, or in the shared pages.
    u64 offset = 0;
    /// This is null if the region is private. A shared region uses `source` only for its name.
    std::shared_ptr<SharedPages> pages;
    bool grows_down = false;
    /// This is false for a shared mapping of a file that was opened only for reading.
    bool may_become_writable = true;
    /// A forked child gets a copy of the region, no region (MADV_DONTFORK), or zeros (MADV_WIPEONFORK).
    enum class OnFork : u8 { copy, nothing, zeros } on_fork = OnFork::copy;

    bool allows(Access access) const;
};

enum class FaultOutcome : u8 { resolved, unmapped, forbidden, beyond_file };

/// Holds a process's regions, whose pages get frames when they are first touched. Every range must consist of
/// whole pages. Copies of this object share one address space, as a vfork child shares its parent's.
class AddressSpace final : public Translator {
public:
    /// Makes every core forget its translations of [start, end).
    using Flush = std::function<void(u64 start, u64 end)>;

    static constexpr u64 default_stack_limit = 8 * bit(20);

    AddressSpace(FrameAllocator& frames, unsigned descriptor_size, u16 id, Flush flush);

    std::optional<Mapping> translate(u64 address, Access access) const override;
    u16 address_space_id() const override { return state_->id; }
    PhysicalMemory& memory() const { return state_->frames.memory(); }
    bool is_shared() const { return state_.use_count() > 1; }

    /// Fills an empty space as fork does, with private pages shared copy-on-write. Throws OutOfMemory.
    void copy_from(const AddressSpace& parent);

    /// Gives the page a frame, if the access is allowed. Throws OutOfMemory.
    FaultOutcome handle_fault(u64 address, Access access);

    /// Maps the region in place of anything that it overlaps.
    void map(const Region& region);
    void unmap(u64 start, u64 end);
    void protect(u64 start, u64 end, int protection);
    void set_on_fork(u64 start, u64 end, Region::OnFork on_fork);
    /// Drops the pages of a range, as MADV_DONTNEED does. Private pages revert to their initial content.
    void discard(u64 start, u64 end);
    /// Moves part of one region, with its pages, to an unmapped range.
    void move(u64 start, u64 end, u64 new_start);

    const Region* region_at(u64 address) const;
    /// Returns the regions that overlap the range, clipped to it.
    std::vector<Region> regions_in(u64 start, u64 end) const;
    bool is_free(u64 start, u64 end) const;
    bool is_mapped(u64 start, u64 end) const;
    /// Returns the highest address at which `length` unmapped bytes fit within [floor, ceiling).
    std::optional<u64> find_free(u64 length, u64 floor, u64 ceiling) const;

    u64 region_count() const { return state_->regions.size(); }
    u64 mapped_pages() const { return state_->free.taken_bytes() / page_size; }
    u64 resident_pages() const { return state_->pages.page_count(); }
    u64 stack_limit() const { return state_->stack_limit; }
    void set_stack_limit(u64 bytes) { state_->stack_limit = bytes; }

private:
    void change(u64 start, u64 end, const std::function<void(Region&)>& edit);
    void split_at(u64 address);
    void merge_at(u64 address);
    void grow_stack_to(u64 page);
    /// Returns the frame for a page's first access, or nothing if the page lies beyond the end of its file.
    std::optional<u64> first_frame(const Region& region, u64 page, Access access);

    struct State {
        FrameAllocator& frames;
        PageTable pages;
        u16 id;
        Flush flush;
        /// The key is each region's start.
        std::map<u64, Region> regions;
        FreeRanges free;
        u64 stack_limit = default_stack_limit;
    };

    std::shared_ptr<State> state_;
};

}  // namespace pmusim::process
