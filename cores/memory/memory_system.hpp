#pragma once

#include "cores/memory/data_cache.hpp"
#include "cores/memory/fast_path_tlb.hpp"
#include "cores/memory/fetch_fast_path.hpp"
#include "cores/memory/translation_cache.hpp"

namespace pmusim {

/// A MemorySystem holds one core's TLBs and level-1 caches. They hold no data and no times. They only say
/// what an access meets, which depends on the order of accesses alone. The pipeline works out how long that
/// takes.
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

    /// Drops the translations that the host has cached. The modelled TLBs keep their entries.
    void forget_translations();

    // The next functions are for privileged code.
    void set_unprivileged_translator(const Translator& translator) { unprivileged_translator_ = &translator; }
    bool is_open_to_user(u64 address, Access access);
    void invalidate_tlbs(const TlbScope& scope);
    /// Invalidates the line at a physical address, or all lines if there is no address.
    void invalidate_instructions(std::optional<u64> physical_address);
    void maintain_data(u64 physical_address, CacheOperation operation, bool to_unification);
    void maintain_data(unsigned level, u32 set, u32 way, CacheOperation operation);

    /// The range must lie within the page of `mapping`.
    void access_data(u64 address, unsigned size, const Mapping& mapping, Access access,
                     AccessOutcome& outcome);
    /// Does the same for an access that is known to hit the first-level TLB.
    void access_lines(u64 address, u64 physical_address, unsigned size, Access access,
                      AccessOutcome& outcome) {
        l1d_.access(address, physical_address, size, access, outcome);
    }
    /// Starts to fetch the line at `address`, unless the data cache has it.
    void preload(u64 address, const Mapping& mapping, AccessOutcome& outcome);
    /// The range must be executable.
    AccessOutcome fetch(u64 address, unsigned size);
    u64 code_line_of(u64 address) const { return address >> code_line_shift_; }
    const FetchFastPath& fetch_fast_path() const { return fetch_fast_path_; }

    /// Returns a number that grows whenever one of the core's TLBs or caches changes state, or a translation
    /// may have changed.
    u64 changes() const { return changes_ + l1d_.changes(); }

    /// Makes the FastPathTlb that this object will keep up to date. The caller must pass it to attach(), and
    /// not move it afterwards.
    FastPathTlb make_fast_path_tlb() const { return {ram().unguarded_bytes(), l1d_.fast_path_flags()}; }
    void attach(FastPathTlb& tlb) { fast_path_tlb_ = &tlb; }
    void flush_fast_path_tlb();

private:
    /// Returns the tag of the entry that maps 2 to the power of `size_shift` bytes around `address`.
    u64 tlb_tag(u64 address, const Mapping& mapping, unsigned size_shift) const;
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
    /// This is the last page that the unprivileged translator allowed, with the kind of access.
    std::optional<std::pair<u64, Access>> open_to_user_;
    u16 address_space_id_ = 0;
    unsigned code_line_shift_;
    TagArray itlb_;
    TagArray dtlb_;
    TagArray main_tlb_;
    TagArray l1i_;
    DataCache l1d_;
    FastPathTlb* fast_path_tlb_ = nullptr;
    FetchFastPath fetch_fast_path_;
    TranslationCache translations_;
    u64 changes_ = 0;
};

}  // namespace pmusim
