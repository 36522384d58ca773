#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "cores/timing/parameters.hpp"

namespace pmusim {

/// The tags of a set-associative cache or TLB. A hit on a settled entry changes nothing, which is what lets a
/// block skip such hits.
class TagArray {
public:
    struct Entry {
        static constexpr u64 empty = ~u64{0};

        u64 tag = empty;
        bool dirty = false;
        /// For second-chance replacement.
        bool was_hit = false;
        /// It was fetched ahead, by the prefetch of that number, and nothing has used it yet.
        bool is_prefetched = false;
        u32 prefetch_number = 0;

        bool valid() const { return tag != empty; }
    };

    TagArray(const TagGeometry& geometry, Random random);

    /// The low bits of a tag choose its set.
    Entry* find(u64 tag) {
        const u64 set = set_index(tag);
        const u64 wanted = mark_of(tag);
        for (u32 word = 0; word < words_per_set_; ++word) {
            for (u64 found = places_of(wanted, marks_[set * words_per_set_ + word]); found != 0;
                 found &= found - 1) {
                Entry& entry = entries_[set * geometry_.ways + way_of(word, found)];
                if (entry.tag == tag) [[likely]] {
                    return &entry;
                }
            }
        }
        return nullptr;
    }

    /// Only under LRU are there entries that are not: all but the most recently used of each set.
    bool is_settled(const Entry& entry) { return !is_ordered() || &entry == &set_of(entry.tag).front(); }
    /// The tag, if any, that a use or an insertion of `tag` unsettles.
    u64 unsettled_by(u64 tag) {
        return is_ordered() && set_of(tag).front().tag != tag ? set_of(tag).front().tag : Entry::empty;
    }
    /// Notes a hit, which may move the entry, and returns it.
    Entry& use(Entry& entry) {
        entry.was_hit = geometry_.replacement == Replacement::second_chance;
        if (!is_ordered()) {
            return entry;
        }
        const u64 set = set_index(entry.tag);
        return put_in_front(set, &entry - &entries_[set * geometry_.ways], entry);
    }

    /// Returns what was there before.
    Entry insert(const Entry& entry);
    /// The entry must be valid.
    void remove(const Entry& entry);
    std::span<const Entry> entries() const { return entries_; }
    /// Empty if the place is unused, or if there is no such place.
    std::optional<u64> tag_in(u32 set, u32 way) const {
        const u64 place = u64{set} * geometry_.ways + way;
        const bool is_used = way < geometry_.ways && place < entries_.size() && entries_[place].valid();
        return is_used ? std::optional(entries_[place].tag) : std::nullopt;
    }

private:
    // Each entry has a mark, a byte that is hashed from its tag, so that eight ways are searched at once.
    static constexpr u32 marks_per_word = sizeof(u64);
    static constexpr u8 unused_mark = 0;
    /// Fills a set's last word.
    static constexpr u8 no_way_mark = 1;

    static u8 mark_of(u64 tag) {
        constexpr u64 spreader = 0x9e3779b97f4a7c15;
        return std::max<u64>(bits(tag * spreader, 63, 56), no_way_mark + 1);
    }
    /// Sets a bit in each byte of `marks` that is `mark`. Above the lowest, it may set one in a byte that
    /// differs in bit 0 alone.
    static u64 places_of(u64 mark, u64 marks) {
        constexpr u64 each_byte = 0x0101010101010101;
        const u64 differences = marks ^ (mark * each_byte);
        return (differences - each_byte) & ~differences & (each_byte << 7);
    }
    static u32 way_of(u32 word, u64 places) { return word * marks_per_word + __builtin_ctzll(places) / 8; }
    u8* marks_of(u64 set) { return reinterpret_cast<u8*>(&marks_[set * words_per_set_]); }

    u32 choose_victim(u64 set);
    /// The entries before `way` move up by one, and so replace what is there.
    Entry& put_in_front(u64 set, u64 way, Entry entry) {
        Entry* const entries = &entries_[set * geometry_.ways];
        u8* const marks = marks_of(set);
        Entry carried = entry;
        u8 mark = marks[way];
        for (u64 place = 0; place <= way; ++place) {
            std::swap(carried, entries[place]);
            std::swap(mark, marks[place]);
        }
        return *entries;
    }

    /// Whether each set is kept in order, the most recently used first.
    bool is_ordered() const { return geometry_.replacement == Replacement::least_recently_used; }
    u64 set_index(u64 tag) const { return tag & set_mask_; }
    std::span<Entry> set_of(u64 tag) { return {&entries_[set_index(tag) * geometry_.ways], geometry_.ways}; }

    TagGeometry geometry_;
    Random random_;
    std::vector<Entry> entries_;
    std::vector<u32> next_victim_;
    u64 set_mask_;
    u32 words_per_set_;
    std::vector<u64> marks_;
    u64 unused_entries_;
};

}  // namespace pmusim
