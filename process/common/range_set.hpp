#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bits.hpp"

namespace pmusim::process {

/// An Extent is the addresses or file offsets in [start, end).
struct Extent {
    u64 start = 0;
    u64 end = ~u64{0};

    u64 size() const { return end - start; }
    bool operator==(const Extent&) const = default;
};

/// Holds a set of addresses or file offsets, as extents that neither overlap nor touch.
class RangeSet {
public:
    void add(Extent extent);
    void remove(Extent extent);

    bool empty() const { return ends_.empty(); }
    /// Returns the lowest of the set's extents that overlaps `extent`, without clipping it.
    std::optional<Extent> first_in(Extent extent) const;
    /// Returns all of the set's extents that overlap `extent`, without clipping them.
    std::vector<Extent> overlapping(Extent extent) const;
    /// Returns the parts of `extent` that are in the set.
    std::vector<Extent> parts_in(Extent extent) const;
    /// Returns the parts of `extent` that are not in the set.
    std::vector<Extent> gaps_in(Extent extent) const;

private:
    /// Maps the start of each extent to its end.
    std::map<u64, u64> ends_;
};

}  // namespace pmusim::process
