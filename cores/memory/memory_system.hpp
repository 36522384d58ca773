#pragma once

#include "base/zeroed_pages.hpp"
#include "cores/memory/quiet_map.hpp"
#include "cores/memory/shared_memory.hpp"

namespace pmusim {

/// One core's TLBs and level-1 caches. They hold no data: they only say what an access meets, by the order of
/// accesses alone. How long that takes is the pipeline's business.
class MemorySystem {
public:
    MemorySystem(const CoreTiming& timing, SharedMemory& shared, u64 seed, unsigned core);

    PhysicalMemory& ram() const { return shared_.ram(); }
    u32 beat_bytes() const { return timing_.beat_bytes; }

    void set_address_space(const Translator& translator);
    void flush_translations(u16 address_space_id, u64 start, u64 end);
    std::optional<Mapping> translate(u64 address, Access access) const {
        return translator_->translate(address, access);
    }

    /// The range lies within the page of `mapping`.
    void access_data(u64 address, unsigned size, const Mapping& mapping, Access access,
                     AccessOutcome& outcome);
    /// The range must be executable.
    AccessOutcome fetch(u64 address, unsigned size);
    /// Whether fetching the range would be a plain hit.
    bool can_fetch_quietly(u64 address, unsigned size);

    /// Changes whenever a range that could be fetched quietly may have ceased to be so.
    u64 fetch_epoch() const { return fetch_epoch_; }
    /// Changes with the state of any TLB or cache.
    u64 changes() const { return changes_; }

    /// Makes the map that this object will keep true. It must stay where it is, and be passed to attach().
    QuietMap make_quiet_map() const { return {ram().unguarded_bytes(), granules_.data()}; }
    void attach(QuietMap& quiet) { quiet_ = &quiet; }
    void forget_quiet_pages();

private:
    u64 page_tag(u64 address) const;
    /// Returns the first-level entry that was replaced, if one was.
    TagArray::Entry look_up_page(TagArray& first_level, u64 address, const Mapping& mapping,
                                 AccessOutcome& outcome);
    /// Brings the page into the main TLB, if there is one, and says whether it was there already.
    bool touch_main_tlb(u64 address);
    void access_data_line(u64 tag, Access access, AccessOutcome& outcome);
    void fill_data_line(u64 tag, bool dirty, AccessOutcome& outcome);
    void merge_store(u64 tag, AccessOutcome& outcome);
    /// Works out again which accesses to the line are quiet. An empty tag is passed over.
    void line_has_changed(u64 tag);

    /// Calls `visit` with an address in each instruction-cache line of the range, and its mapping.
    template <typename Visit>
    void for_each_code_line(u64 address, unsigned size, Visit visit) const;

    CoreTiming timing_;
    SharedMemory& shared_;
    const Translator* translator_ = nullptr;
    u16 address_space_id_ = 0;
    unsigned data_line_shift_;
    unsigned code_line_shift_;
    TagArray itlb_;
    TagArray dtlb_;
    TagArray main_tlb_;
    TagArray l1i_;
    TagArray l1d_;
    TagArray merge_buffer_;
    ZeroedPages granules_;
    QuietMap* quiet_ = nullptr;
    u64 fetch_epoch_ = 1;
    u64 changes_ = 0;
};

}  // namespace pmusim
