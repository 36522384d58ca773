#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bits.hpp"

namespace pmusim::process {

/// The addresses or file offsets in [start, end).
struct Extent {
    u64 start = 0;
    u64 end = ~u64{0};

    u64 size() const { return end - start; }
    bool operator==(const Extent&) const = default;
};

/// A set of addresses or file offsets, kept as extents that neither overlap nor touch.
class RangeSet {
public:
    void add(Extent extent);
    void remove(Extent extent);

    bool empty() const { return ends_.empty(); }
    /// The lowest of the set's extents that overlaps `extent`, whole.
    std::optional<Extent> first_in(Extent extent) const;
    /// All of the set's extents that overlap `extent`, whole.
    std::vector<Extent> overlapping(Extent extent) const;
    /// The parts of `extent` that are in the set.
    std::vector<Extent> parts_in(Extent extent) const;
    /// The parts of `extent` that are not in the set.
    std::vector<Extent> gaps_in(Extent extent) const;

private:
    /// The key is the start of each extent.
    std::map<u64, u64> ends_;
};

}  // namespace pmusim::process
