#include "process/memory/free_ranges.hpp"

#include <algorithm>

namespace pmusim::process {

void FreeRanges::update(Extent extent, void (RangeSet::*operation)(Extent)) {
    // The gaps that only touch the extent may merge with it.
    const Extent surroundings{std::max<u64>(extent.start, 1) - 1, std::max(extent.end, extent.end + 1)};
    for (const Extent& gap : free_.overlapping(surroundings)) {
        const auto starts = starts_by_size_.find(gap.size());
        starts->second.erase(gap.start);
        if (starts->second.empty()) {
            starts_by_size_.erase(starts);
        }
    }
    (free_.*operation)(extent);
    for (const Extent& gap : free_.overlapping(surroundings)) {
        starts_by_size_[gap.size()].insert(gap.start);
    }
}

bool FreeRanges::contains(Extent extent) const {
    const std::optional<Extent> gap = free_.first_in(extent);
    return extent.start >= extent.end || (gap && gap->start <= extent.start && gap->end >= extent.end);
}

std::optional<u64> FreeRanges::highest_fit(u64 length, Extent bounds) const {
    // Only a part of the gap that reaches the upper bound can be used, so its size says nothing.
    const std::optional<Extent> top = free_.first_in({bounds.end - 1, bounds.end});
    const u64 top_start = top ? top->start : bounds.end;
    u64 end = bounds.end - top_start >= length ? bounds.end : 0;
    for (auto next = starts_by_size_.lower_bound(length); next != starts_by_size_.end(); ++next) {
        const auto& [size, starts] = *next;
        if (const auto above = starts.lower_bound(top_start); above != starts.begin()) {
            end = std::max(end, *std::prev(above) + size);
        }
    }
    return end >= bounds.start && end - bounds.start >= length ? std::optional(end - length) : std::nullopt;
}

}  // namespace pmusim::process
