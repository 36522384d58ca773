#pragma once

#include <array>

#include "base/translation.hpp"

namespace pmusim {

/// A FastPathTlb is the host's shortcut for loads and stores, and no part of the model. In two look-ups it
/// recognises an access that is aligned and permitted, hits the first-level TLB and cache, and changes the
/// state of neither. It may fail to recognise such an access, but never accepts any other.
class FastPathTlb {
public:
    /// Lines are tracked in granules of the smallest line size.
    static constexpr unsigned granule_shift = 5;
    static constexpr u64 granule_size = bit(granule_shift);
    static constexpr u8 fast_read = 1;
    static constexpr u8 fast_write = 2;

    /// `granules` has one byte of the flags above for each granule of `ram`.
    FastPathTlb(u8* ram, const u8* granules) : ram_(ram), granules_(granules) {}

    /// Returns where the bytes are in the host, or null if the access must take the slow path. `size` is a
    /// multiple of `element_size`, which is a power of two.
    template <Access access>
    [[gnu::always_inline]] u8* find(u64 address, unsigned size, unsigned element_size) const {
        const Page& page = pages_[index_of(address)];
        const u64 tag = access == Access::read ? page.read_tag : page.write_tag;
        // The entry was chosen by the first element's address, so a last element in the next page does not
        // match it.
        const unsigned to_last = size - element_size;
        if (((address + to_last) & (~(page_size - 1) | (element_size - 1))) != tag) [[unlikely]] {
            return nullptr;
        }
        if (address % element_size != 0) {
            __builtin_unreachable();
        }
        const u64 offset = address + page.to_ram_offset;
        const u8 needed = access == Access::read ? fast_read : fast_write;
        u8 flags = granules_[(offset + to_last) >> granule_shift];
        for (unsigned ahead = 0; ahead < to_last; ahead += granule_size) {
            flags &= granules_[(offset + ahead) >> granule_shift];
        }
        if ((flags & needed) == 0) [[unlikely]] {
            return nullptr;
        }
        u8* const bytes = ram_ + offset;
        if (bytes == nullptr) {
            __builtin_unreachable();
        }
        return bytes;
    }

    /// Returns whether the access is known to be permitted and to hit the first-level TLB, whatever the cache
    /// holds.
    bool has_page(u64 address, Access access) const {
        const Page& page = pages_[index_of(address)];
        return page_of(address) == (access == Access::read ? page.read_tag : page.write_tag);
    }
    /// has_page() must be true for the address.
    u64 ram_offset(u64 address) const { return address + pages_[index_of(address)].to_ram_offset; }

    void add_page(u64 address, u64 ram_offset_of_page, Access access) {
        Page& page = pages_[index_of(address)];
        const u64 tag = page_of(address);
        if (page.read_tag != tag && page.write_tag != tag) {
            page = {};
        }
        page.to_ram_offset = ram_offset_of_page - tag;
        (access == Access::read ? page.read_tag : page.write_tag) = tag;
    }

    void forget_page(u64 address) { pages_[index_of(address)] = {}; }

private:
    static constexpr unsigned page_entries = 1024;
    static constexpr u64 no_tag = ~u64{0};

    struct alignas(32) Page {
        u64 read_tag = no_tag;
        u64 write_tag = no_tag;
        u64 to_ram_offset = 0;
    };

    static constexpr unsigned index_of(u64 address) { return (address >> page_shift) % page_entries; }

    u8* ram_;
    const u8* granules_;
    std::array<Page, page_entries> pages_{};
};

}  // namespace pmusim
