#include "process/common/range_set.hpp"

#include <algorithm>

namespace pmusim::process {

void RangeSet::add(Extent extent) {
    if (extent.start >= extent.end) {
        return;
    }
    auto next = ends_.upper_bound(extent.start);
    if (next != ends_.begin() && std::prev(next)->second >= extent.start) {
        --next;
    }
    while (next != ends_.end() && next->first <= extent.end) {
        extent = {std::min(extent.start, next->first), std::max(extent.end, next->second)};
        next = ends_.erase(next);
    }
    ends_.emplace_hint(next, extent.start, extent.end);
}

void RangeSet::remove(Extent extent) {
    for (const Extent& old : overlapping(extent)) {
        ends_.erase(old.start);
        add({old.start, extent.start});
        add({extent.end, old.end});
    }
}

std::optional<Extent> RangeSet::first_in(Extent extent) const {
    auto next = ends_.upper_bound(extent.start);
    if (next != ends_.begin() && std::prev(next)->second > extent.start) {
        --next;
    }
    if (next == ends_.end() || std::max(next->first, extent.start) >= extent.end) {
        return std::nullopt;
    }
    return Extent{next->first, next->second};
}

std::vector<Extent> RangeSet::overlapping(Extent extent) const {
    std::vector<Extent> found;
    while (const std::optional<Extent> next = first_in(extent)) {
        found.push_back(*next);
        extent.start = next->end;
    }
    return found;
}

std::vector<Extent> RangeSet::parts_in(Extent extent) const {
    std::vector<Extent> parts = overlapping(extent);
    for (Extent& part : parts) {
        part = {std::max(part.start, extent.start), std::min(part.end, extent.end)};
    }
    return parts;
}

std::vector<Extent> RangeSet::gaps_in(Extent extent) const {
    std::vector<Extent> gaps;
    for (const Extent& part : parts_in(extent)) {
        if (part.start != extent.start) {
            gaps.push_back({extent.start, part.start});
        }
        extent.start = part.end;
    }
    if (extent.start < extent.end) {
        gaps.push_back(extent);
    }
    return gaps;
}

}  // namespace pmusim::process
