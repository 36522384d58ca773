#pragma once

#include <optional>

#include "base/bits.hpp"

namespace pmusim {

inline constexpr unsigned page_shift = 12;
inline constexpr u64 page_size = bit(page_shift);

constexpr u64 page_of(u64 address) {
    return align_down(address, page_size);
}

constexpr u64 offset_in_page(u64 address) {
    return address & (page_size - 1);
}

enum class Access : u8 { read, write, execute };

struct Mapping {
    u64 physical_page = 0;
    /// This is the physical address of the page-table entry, which a walk reads through the caches.
    u64 descriptor : 56 = 0;
    /// The entry maps 2 to the power of this many bytes, and takes one place in the main TLB.
    u8 size_shift : 6 = page_shift;
    /// A global mapping is valid in every address space.
    bool is_global : 1 = false;
    /// A mapping is flat while the MMU is off. It has no page-table entry, and the TLBs take no part.
    bool is_flat : 1 = false;
};

/// Maps virtual pages onto RAM.
class Translator {
public:
    virtual ~Translator() = default;

    /// Returns nullopt if the access would fault. The call has no side effect.
    virtual std::optional<Mapping> translate(u64 address, Access access) const = 0;
    /// Returns the ASID, which tells this address space's TLB entries from those of others.
    virtual u16 address_space_id() const = 0;
};

}  // namespace pmusim
