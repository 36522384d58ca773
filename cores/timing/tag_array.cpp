#include "cores/timing/tag_array.hpp"

#include <algorithm>
#include <utility>

namespace pmusim {

TagArray::TagArray(const TagGeometry& geometry, Random random)
    : geometry_(geometry),
      random_(random),
      entries_(geometry.entries),
      next_victim_(geometry.entries / geometry.ways),
      set_mask_(next_victim_.size() - 1),
      words_per_set_(divide_rounding_up(geometry.ways, hashes_per_word)),
      hashes_(next_victim_.size() * words_per_set_),
      unused_entries_(geometry.entries) {
    for (u64 set = 0; set < next_victim_.size(); ++set) {
        std::fill(hashes_of(set) + geometry.ways, hashes_of(set) + words_per_set_ * hashes_per_word,
                  padding_hash);
    }
}

u32 TagArray::choose_victim(u64 set) {
    for (u32 word = 0; unused_entries_ > 0 && word < words_per_set_; ++word) {
        if (const u64 unused = places_of(unused_hash, hashes_[set * words_per_set_ + word]); unused != 0) {
            --unused_entries_;
            return way_of(word, unused);
        }
    }
    const u32 ways = geometry_.ways;
    if (is_ordered()) {
        return ways - 1;
    }
    if (geometry_.replacement == Replacement::round_robin) {
        u32& next = next_victim_[set];
        return std::exchange(next, next + 1 == ways ? 0 : next + 1);
    }
    u32 drawn = random_.below(ways);
    while (std::exchange(entries_[set * ways + drawn].was_hit, false)) {
        drawn = random_.below(ways);
    }
    return drawn;
}

[[gnu::flatten]] TagArray::Entry TagArray::insert(const Entry& entry) {
    const u64 set = set_index(entry.tag);
    const u32 way = choose_victim(set);
    hashes_of(set)[way] = hash_of(entry.tag);
    Entry& place = entries_[set * geometry_.ways + way];
    const Entry evicted = place;
    if (is_ordered()) {
        put_in_front(set, way, entry);
    } else {
        place = entry;
    }
    return evicted;
}

void TagArray::remove(const Entry& entry) {
    const std::span<Entry> set = set_of(entry.tag);
    const std::size_t way = &entry - set.data();
    hashes_of(set_index(entry.tag))[way] = unused_hash;
    set[way] = {};
    ++unused_entries_;
}

}  // namespace pmusim
