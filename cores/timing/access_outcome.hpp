#pragma once

#include "base/bits.hpp"

namespace pmusim {

/// What one fetch or data access met in the TLBs and caches. All zero is an aligned hit.
struct AccessOutcome {
    enum class Alignment : u8 { aligned, unaligned, split };

    u8 tlb_refills = 0;
    u8 walks = 0;
    /// Walks whose descriptor came from DRAM.
    u8 walk_misses = 0;
    u8 l1_refills = 0;
    u8 l1_writebacks = 0;
    u8 l2_refills = 0;
    u8 l2_writebacks = 0;
    /// A split access straddles the width of the path to the cache.
    Alignment alignment = Alignment::aligned;

    u64 packed() const { return std::bit_cast<u64>(*this); }
    bool is_plain_hit() const { return packed() == 0; }
};

}  // namespace pmusim
