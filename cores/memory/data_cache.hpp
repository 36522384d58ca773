#pragma once

#include "cores/memory/contention.hpp"
#include "cores/memory/prefetcher.hpp"
#include "cores/memory/shared_memory.hpp"
#include "cores/memory/write_stream.hpp"
#include "host/zeroed_pages.hpp"

namespace pmusim {

/// A DataCache is one core's level-1 data cache. It is coherent with those of the other cores: a line that is
/// dirty here is in no other. It keeps the flags that tell a FastPathTlb which accesses would change nothing
/// here.
class DataCache {
public:
    DataCache(const CoreTiming& timing, SharedMemory& shared, Random replacement, Random merging);
    DataCache(const DataCache&) = delete;
    DataCache& operator=(const DataCache&) = delete;

    /// The range must lie within one page.
    void access(u64 address, u64 physical_address, unsigned size, Access access, AccessOutcome& outcome);
    /// Starts to fetch a line, unless it is here.
    void preload(u64 physical_address, AccessOutcome& outcome) {
        prefetch(physical_address >> line_shift_, outcome);
    }
    /// Reads a descriptor for a table walk.
    void read_descriptor(u64 physical_address, AccessOutcome& outcome);

    void maintain(u64 physical_address, CacheOperation operation);
    /// Returns the physical address of the line in that set and way, if there is one.
    std::optional<u64> address_in(u32 set, u32 way) const {
        const std::optional<u64> tag = lines_.tag_in(set, way);
        return tag ? std::optional(*tag << line_shift_) : std::nullopt;
    }

    /// An idle core contends for no line.
    void set_idle(bool idle) { idle_ = idle; }
    u64 changes() const { return changes_; }
    const u8* fast_path_flags() const { return granules_.data(); }

private:
    using Line = TagArray::Entry;

    /// A Snoop collects the other cores' answers when one core asks for a line.
    struct Snoop {
        bool found = false;
        /// A copy was dropped or cleaned.
        bool conflicted = false;
        bool rival_is_busy = false;
        Contention::Uses rival;
    };

    void access_several_lines(u64 address, u64 physical_address, unsigned size, Access access,
                              AccessOutcome& outcome);
    // In the next functions, `number` is the line's virtual address divided by its size.
    void access_line(u64 number, u64 tag, u32 bytes, Access access, AccessOutcome& outcome);
    void prefetch_after(u64 number, u64 tag, AccessOutcome& outcome);
    void load(u64 number, u64 tag, AccessOutcome& outcome);
    void store(u64 number, u64 tag, u32 bytes, AccessOutcome& outcome);
    bool allocates_for_store(u64 number, u64 tag);

    void use(Line& line, bool dirties, AccessOutcome& outcome);
    void fill(const Line& line, AccessOutcome& outcome);
    void prefetch(u64 tag, AccessOutcome& outcome);
    /// Fills a line for a prefetch or a table walk, without counting it among the access's own refills.
    /// Returns whether it came from DRAM.
    bool fill_in_background(const Line& line, AccessOutcome& outcome);
    void merge_store(u64 tag, AccessOutcome& outcome);

    /// Makes the other cores give up what `access` needs, and returns whether any had the line.
    bool snoop_others(u64 tag, Access access, AccessOutcome& outcome);
    void answer_snoop(u64 tag, Access access, Snoop& snoop, AccessOutcome& outcome);
    void contend(u64 tag, Access access, AccessOutcome& outcome);

    /// Runs `change`, which may alter the lines that the write stream watches.
    template <typename Change>
    void change_write_stream(Change change);
    /// Works out again which accesses to the line may take the fast path. It ignores an empty tag.
    void line_has_changed(u64 tag);
    /// Does the same for a line that has been evicted, or is no longer the most recently used of its set.
    void line_was_displaced(u64 tag);
    /// Does the same, given the line or null if it is not in the cache. A hit on the line must keep the order
    /// of its set.
    void update_fast_path_flags(u64 tag, const Line* line);
    void set_fast_path_flags(u64 tag, u8 flags);

    SharedMemory& shared_;
    unsigned line_shift_;
    WritePolicy write_policy_;
    bool prefetches_;
    bool prefetches_from_l2_;
    /// This says whether stores can go past the cache at all.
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
