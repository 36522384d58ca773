#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "cores/timing/parameters.hpp"

namespace pmusim {

/// A TagArray holds the tags of a set-associative cache or TLB, and chooses which to replace.
class TagArray {
public:
    struct Entry {
        static constexpr u64 empty = ~u64{0};

        u64 tag = empty;
        bool dirty = false;
        /// Only second-chance replacement sets this.
        bool was_hit = false;
        /// The line was fetched by prefetch number `prefetch_number`, and nothing has used it yet.
        bool is_prefetched = false;
        u32 prefetch_number = 0;

        bool valid() const { return tag != empty; }
    };

    TagArray(const TagGeometry& geometry, Random random);

    /// The low bits of a tag choose its set.
    Entry* find(u64 tag) {
        const u64 set = set_index(tag);
        const u64 wanted = hash_of(tag);
        for (u32 word = 0; word < words_per_set_; ++word) {
            for (u64 found = places_of(wanted, hashes_[set * words_per_set_ + word]); found != 0;
                 found &= found - 1) {
                Entry& entry = entries_[set * geometry_.ways + way_of(word, found)];
                if (entry.tag == tag) [[likely]] {
                    return &entry;
                }
            }
        }
        return nullptr;
    }

    /// Returns whether a hit on the entry leaves the order of its set alone, so that the fast path may skip
    /// the hit. It is false only under LRU, for all but the most recently used entry of a set.
    bool hit_keeps_order(const Entry& entry) { return !is_ordered() || &entry == &set_of(entry.tag).front(); }
    /// Returns the tag that ceases to be the most recently used when `tag` is used or inserted. It returns
    /// Entry::empty if there is none, or if the replacement is not LRU.
    u64 demoted_by(u64 tag) {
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

    /// Returns the entry that was evicted, which may be invalid.
    Entry insert(const Entry& entry);
    /// The entry must be valid.
    void remove(const Entry& entry);
    std::span<const Entry> entries() const { return entries_; }
    /// Returns nothing if the way is unused, or if there is no such set or way.
    std::optional<u64> tag_in(u32 set, u32 way) const {
        const u64 place = u64{set} * geometry_.ways + way;
        const bool is_used = way < geometry_.ways && place < entries_.size() && entries_[place].valid();
        return is_used ? std::optional(entries_[place].tag) : std::nullopt;
    }

private:
    // Each entry has a one-byte hash of its tag, so that one word compares eight ways at once.
    static constexpr u32 hashes_per_word = sizeof(u64);
    static constexpr u8 unused_hash = 0;
    /// This fills the bytes of a set's last word that stand for no way.
    static constexpr u8 padding_hash = 1;

    static u8 hash_of(u64 tag) {
        constexpr u64 hash_multiplier = 0x9e3779b97f4a7c15;
        return std::max<u64>(bits(tag * hash_multiplier, 63, 56), padding_hash + 1);
    }
    /// Returns a word with a bit set in each byte where `hashes` holds `hash`. Above the lowest match, it may
    /// also set one in a byte that differs from `hash` in bit 0 alone.
    static u64 places_of(u64 hash, u64 hashes) {
        constexpr u64 each_byte = 0x0101010101010101;
        const u64 differences = hashes ^ (hash * each_byte);
        return (differences - each_byte) & ~differences & (each_byte << 7);
    }
    static u32 way_of(u32 word, u64 places) { return word * hashes_per_word + __builtin_ctzll(places) / 8; }
    u8* hashes_of(u64 set) { return reinterpret_cast<u8*>(&hashes_[set * words_per_set_]); }

    u32 choose_victim(u64 set);
    /// Puts `entry` first in its set. The entries before `way` move back by one, and overwrite the one in
    /// `way`.
    Entry& put_in_front(u64 set, u64 way, Entry entry) {
        Entry* const entries = &entries_[set * geometry_.ways];
        u8* const hashes = hashes_of(set);
        Entry carried = entry;
        u8 hash = hashes[way];
        for (u64 place = 0; place <= way; ++place) {
            std::swap(carried, entries[place]);
            std::swap(hash, hashes[place]);
        }
        return *entries;
    }

    /// Returns whether each set is kept in order, with the most recently used entry first.
    bool is_ordered() const { return geometry_.replacement == Replacement::least_recently_used; }
    u64 set_index(u64 tag) const { return tag & set_mask_; }
    std::span<Entry> set_of(u64 tag) { return {&entries_[set_index(tag) * geometry_.ways], geometry_.ways}; }

    TagGeometry geometry_;
    Random random_;
    std::vector<Entry> entries_;
    std::vector<u32> next_victim_;
    u64 set_mask_;
    u32 words_per_set_;
    std::vector<u64> hashes_;
    u64 unused_entries_;
};

}  // namespace pmusim
