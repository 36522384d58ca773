#pragma once

#include <optional>

#include "base/bits.hpp"

namespace pmusim {

/// The TLB entries that match both parts. A global entry matches any address space if there is an address,
/// and none otherwise.
struct TlbScope {
    std::optional<u16> address_space_id;
    std::optional<u64> address;
};

/// The caches hold no data, so to invalidate a dirty line loses nothing.
enum class CacheOperation : u8 { clean, invalidate, clean_and_invalidate };

}  // namespace pmusim
