#pragma once

#include "cores/memory/contention.hpp"
#include "cores/memory/prefetcher.hpp"
#include "cores/memory/shared_memory.hpp"
#include "cores/memory/write_stream.hpp"
#include "host/zeroed_pages.hpp"

namespace pmusim {

/// One core's level-1 data cache, coherent with those of the others: a line that is dirty here is in no
/// other. It keeps the flags by which a FastPathTlb knows the accesses that would change nothing here.
class DataCache {
public:
    DataCache(const CoreTiming& timing, SharedMemory& shared, Random replacement, Random merging);
    DataCache(const DataCache&) = delete;
    DataCache& operator=(const DataCache&) = delete;

    /// The range lies within one page.
    void access(u64 address, u64 physical_address, unsigned size, Access access, AccessOutcome& outcome);
    /// Starts to fetch a line, unless it is here.
    void preload(u64 physical_address, AccessOutcome& outcome) {
        prefetch(physical_address >> line_shift_, outcome);
    }
    /// A table walk's access.
    void read_descriptor(u64 physical_address, AccessOutcome& outcome);

    void maintain(u64 physical_address, CacheOperation operation);
    /// Of the line in that place.
    std::optional<u64> address_in(u32 set, u32 way) const {
        const std::optional<u64> tag = lines_.tag_in(set, way);
        return tag ? std::optional(*tag << line_shift_) : std::nullopt;
    }

    /// An idle core fights for no line.
    void set_idle(bool idle) { idle_ = idle; }
    u64 changes() const { return changes_; }
    const u8* quiet_granules() const { return granules_.data(); }

private:
    using Line = TagArray::Entry;

    /// What the other cores answer when one asks for a line.
    struct Snoop {
        bool found = false;
        /// A copy was dropped or cleaned.
        bool conflicted = false;
        bool rival_is_busy = false;
        Contention::Uses rival;
    };

    void access_several_lines(u64 address, u64 physical_address, unsigned size, Access access,
                              AccessOutcome& outcome);
    /// In these, `number` is the line's virtual address divided by its size.
    void access_line(u64 number, u64 tag, u32 bytes, Access access, AccessOutcome& outcome);
    void prefetch_after(u64 number, u64 tag, AccessOutcome& outcome);
    void load(u64 number, u64 tag, AccessOutcome& outcome);
    void store(u64 number, u64 tag, u32 bytes, AccessOutcome& outcome);
    bool allocates_for_store(u64 number, u64 tag);

    void use(Line& line, bool dirties, AccessOutcome& outcome);
    void fill(const Line& line, AccessOutcome& outcome);
    void prefetch(u64 tag, AccessOutcome& outcome);
    /// A fill on behalf of an access that does not wait for it as for its own. Says if it came from DRAM.
    bool fill_aside(const Line& line, AccessOutcome& outcome);
    void merge_store(u64 tag, AccessOutcome& outcome);

    /// Makes the other cores give up what `access` needs, and says whether any had the line.
    bool claim(u64 tag, Access access, AccessOutcome& outcome);
    void surrender(u64 tag, Access access, Snoop& snoop, AccessOutcome& outcome);
    void contend(u64 tag, Access access, AccessOutcome& outcome);

    /// Runs `change`, which may alter the lines that the write stream watches.
    template <typename Change>
    void change_write_stream(Change change);
    /// Works out again which accesses to the line are quiet. An empty tag is passed over.
    void line_has_changed(u64 tag);
    /// Likewise for a line that has been evicted or unsettled.
    void line_has_lost_its_place(u64 tag);
    /// Likewise, given the line, which is settled, or null if it is not here.
    void update_quiet(u64 tag, const Line* settled);
    void set_quiet(u64 tag, u8 flags);

    SharedMemory& shared_;
    unsigned line_shift_;
    WritePolicy write_policy_;
    bool prefetches_;
    bool prefetches_from_l2_;
    /// Whether stores can go past the cache at all.
    bool merges_;
    TagArray lines_;
    TagArray merge_buffer_;
    Prefetcher prefetcher_;
    WriteStream write_stream_;
    Contention contention_;
    ZeroedPages granules_;
    u32 prefetch_count_ = 0;
    u64 changes_ = 0;
    bool is_known_to_others_ = false;
    bool idle_ = false;
};

}  // namespace pmusim
