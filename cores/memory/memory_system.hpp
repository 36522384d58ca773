#pragma once

#include "cores/memory/data_cache.hpp"
#include "cores/memory/fast_path_tlb.hpp"
#include "cores/memory/quiet_code.hpp"
#include "cores/memory/translation_cache.hpp"

namespace pmusim {

/// One core's TLBs and level-1 caches. They hold no data: they only say what an access meets, by the order of
/// accesses alone. How long that takes is the pipeline's business.
class MemorySystem {
public:
    MemorySystem(const CoreTiming& timing, SharedMemory& shared, u64 seed, unsigned core);

    PhysicalMemory& ram() const { return shared_.ram(); }
    /// An unaligned access that straddles this many bytes is split.
    u32 split_bytes(Access access) const {
        return access == Access::write ? timing_.store_beat_bytes : timing_.load_split_bytes;
    }
    void set_idle(bool idle) { l1d_.set_idle(idle); }

    void set_address_space(const Translator& translator);
    void flush_translations(u16 address_space_id, u64 start, u64 end);
    std::optional<Mapping> translate(u64 address, Access access) {
        return translations_.translate(*translator_, address, access);
    }

    /// Drops the translations that the host has remembered. The modelled TLBs keep their entries.
    void forget_translations();

    // These are for privileged code.
    void set_unprivileged_translator(const Translator& translator) { unprivileged_translator_ = &translator; }
    bool is_open_to_user(u64 address, Access access);
    void invalidate_tlbs(const TlbScope& scope);
    /// The line at a physical address, or all lines.
    void invalidate_instructions(std::optional<u64> physical_address);
    void maintain_data(u64 physical_address, CacheOperation operation, bool to_unification);
    void maintain_data(unsigned level, u32 set, u32 way, CacheOperation operation);

    /// The range lies within the page of `mapping`.
    void access_data(u64 address, unsigned size, const Mapping& mapping, Access access,
                     AccessOutcome& outcome);
    /// The same for an access that is known to hit the first TLB.
    void access_lines(u64 address, u64 physical_address, unsigned size, Access access,
                      AccessOutcome& outcome) {
        l1d_.access(address, physical_address, size, access, outcome);
    }
    /// Starts to fetch the line at `address`, unless the data cache has it.
    void preload(u64 address, const Mapping& mapping, AccessOutcome& outcome);
    /// The range must be executable.
    AccessOutcome fetch(u64 address, unsigned size);
    u64 code_line_of(u64 address) const { return address >> code_line_shift_; }
    const QuietCode& quiet_code() const { return quiet_code_; }

    /// Changes with the state of any TLB or cache, and with any translation.
    u64 changes() const { return changes_ + l1d_.changes(); }

    /// Makes the map that this object will keep true. It must stay where it is, and be passed to attach().
    FastPathTlb make_quiet_map() const { return {ram().unguarded_bytes(), l1d_.quiet_granules()}; }
    void attach(FastPathTlb& quiet) { quiet_ = &quiet; }
    void forget_quiet_pages();

private:
    /// Of the entry that maps 2 to the power of `reach_shift` bytes around `address`.
    u64 tlb_tag(u64 address, const Mapping& mapping, unsigned reach_shift) const;
    /// Returns the first-level entry that was replaced, if one was.
    TagArray::Entry look_up_page(TagArray& first_level, u64 address, const Mapping& mapping,
                                 AccessOutcome& outcome);
    /// Brings the page into the main TLB, if there is one, and says whether it was there already.
    bool touch_main_tlb(u64 address, const Mapping& mapping);
    void walk(const Mapping& mapping, AccessOutcome& outcome);
    void look_up_data_page(u64 address, const Mapping& mapping, AccessOutcome& outcome);
    void fetch_line(u64 address, AccessOutcome& outcome);
    void drop_instruction_line(const TagArray::Entry& line);

    CoreTiming timing_;
    SharedMemory& shared_;
    const Translator* translator_ = nullptr;
    const Translator* unprivileged_translator_ = nullptr;
    /// The last page that it allowed, with the kind of access.
    std::optional<std::pair<u64, Access>> open_to_user_;
    u16 address_space_id_ = 0;
    unsigned code_line_shift_;
    TagArray itlb_;
    TagArray dtlb_;
    TagArray main_tlb_;
    TagArray l1i_;
    DataCache l1d_;
    FastPathTlb* quiet_ = nullptr;
    QuietCode quiet_code_;
    TranslationCache translations_;
    u64 changes_ = 0;
};

}  // namespace pmusim
