#pragma once

#include <set>

#include "process/common/range_set.hpp"

namespace pmusim::process {

/// Holds the unmapped parts of an address space, indexed by size so that mmap need not walk all the regions.
class FreeRanges {
public:
    FreeRanges() { release({}); }

    void take(Extent extent) { update(extent, &RangeSet::remove); }
    void release(Extent extent) { update(extent, &RangeSet::add); }

    bool contains(Extent extent) const;
    /// Returns the highest address at which `length` free bytes fit within `bounds`.
    std::optional<u64> highest_fit(u64 length, Extent bounds) const;

private:
    void update(Extent extent, void (RangeSet::*operation)(Extent));

    RangeSet free_;
    std::map<u64, std::set<u64>> starts_by_size_;
};

}  // namespace pmusim::process
