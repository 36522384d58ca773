#pragma once

#include <optional>

#include "base/bits.hpp"

namespace pmusim {

/// A TlbScope selects the TLB entries that match both of its parts, and an empty part matches all. A global
/// entry matches a given address space only if an address is given too.
struct TlbScope {
    std::optional<u16> address_space_id;
    std::optional<u64> address;
};

/// The caches hold no data, so to invalidate a dirty line loses nothing.
enum class CacheOperation : u8 { clean, invalidate, clean_and_invalidate };

}  // namespace pmusim
