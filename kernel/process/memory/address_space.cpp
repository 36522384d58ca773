#include "kernel/process/memory/address_space.hpp"

#include <algorithm>

#include <sys/mman.h>

namespace pmusim::process {
namespace {

/// A stack stops growing this far above the region below it.
constexpr u64 stack_guard_gap = 256 * page_size;

Region part_of(Region region, u64 start, u64 end) {
    start = std::max(start, region.start);
    region.offset += start - region.start;
    region.start = start;
    region.end = std::min(end, region.end);
    return region;
}

bool continues(const Region& lower, const Region& upper) {
    return lower.end == upper.start && lower.protection == upper.protection && lower.shared == upper.shared &&
           lower.grows_down == upper.grows_down && lower.source == upper.source &&
           (!lower.source || lower.offset + (lower.end - lower.start) == upper.offset);
}

}  // namespace

bool Region::allows(Access access) const {
    if (access == Access::read) {
        // No MMU here can grant another right without that of reading.
        return protection != PROT_NONE;
    }
    return (protection & (access == Access::write ? PROT_WRITE : PROT_EXEC)) != 0;
}

AddressSpace::AddressSpace(FrameAllocator& frames, unsigned descriptor_size, u16 id, Flush flush)
    : frames_(frames), pages_(frames, descriptor_size), id_(id), flush_(std::move(flush)) {}

std::optional<Mapping> AddressSpace::translate(u64 address, Access access) const {
    const std::optional<Mapping> mapping = pages_.find(address);
    if (!mapping || !region_at(address)->allows(access) ||
        (access != Access::read && mapping->physical_page == frames_.zero_frame())) {
        return std::nullopt;
    }
    return mapping;
}

FaultOutcome AddressSpace::handle_fault(u64 address, Access access) {
    const u64 page = page_of(address);
    if (region_at(page) == nullptr) {
        grow_stack_to(page);
    }
    const Region* region = region_at(page);
    if (region == nullptr) {
        return FaultOutcome::unmapped;
    }
    if (!region->allows(access)) {
        return FaultOutcome::forbidden;
    }
    if (translate(page, access)) {
        return FaultOutcome::resolved;
    }
    if (region->source) {
        return fill_from_source(*region, page) ? FaultOutcome::resolved : FaultOutcome::beyond_file;
    }
    if (pages_.find(page)) {
        flush_(page, page + page_size);
    }
    pages_.set(page, access == Access::read ? frames_.zero_frame() : frames_.allocate());
    return FaultOutcome::resolved;
}

bool AddressSpace::fill_from_source(const Region& region, u64 page) {
    const u64 frame = frames_.allocate();
    const u64 offset = region.offset + (page - region.start);
    if (region.source->read_at(offset, memory().modify(frame, page_size)) == 0) {
        frames_.release(frame);
        return false;
    }
    pages_.set(page, frame);
    return true;
}

void AddressSpace::grow_stack_to(u64 page) {
    const auto above = regions_.upper_bound(page);
    if (above == regions_.end() || !above->second.grows_down || above->second.end - page > stack_limit_ ||
        page < stack_guard_gap || !is_free(page - stack_guard_gap, page)) {
        return;
    }
    auto stack = regions_.extract(above);
    stack.key() = page;
    stack.mapped().start = page;
    regions_.insert(std::move(stack));
}

void AddressSpace::map(const Region& region) {
    if (!is_free(region.start, region.end)) {
        unmap(region.start, region.end);
    }
    regions_[region.start] = region;
    merge_at(region.end);
    merge_at(region.start);
}

void AddressSpace::unmap(u64 start, u64 end) {
    split_at(start);
    split_at(end);
    regions_.erase(regions_.lower_bound(start), regions_.lower_bound(end));
    pages_.clear(start, end);
    flush_(start, end);
}

void AddressSpace::protect(u64 start, u64 end, int protection) {
    split_at(start);
    split_at(end);
    for (const Region& region : regions_in(start, end)) {
        regions_[region.start].protection = protection;
        merge_at(region.start);
    }
    merge_at(end);
    flush_(start, end);
}

void AddressSpace::discard(u64 start, u64 end) {
    for (const Region& region : regions_in(start, end)) {
        if (!region.shared) {
            pages_.clear(region.start, region.end);
        }
    }
    flush_(start, end);
}

void AddressSpace::move(u64 start, u64 end, u64 new_start) {
    Region moved = part_of(*region_at(start), start, end);
    moved.start = new_start;
    moved.end = new_start + (end - start);
    map(moved);
    pages_.move(start, end, new_start);
    unmap(start, end);
}

void AddressSpace::split_at(u64 address) {
    const Region* region = region_at(address);
    if (region != nullptr && region->start != address) {
        regions_[address] = part_of(*region, address, region->end);
        regions_[region->start].end = address;
    }
}

void AddressSpace::merge_at(u64 address) {
    const auto upper = regions_.find(address);
    if (upper == regions_.end() || upper == regions_.begin()) {
        return;
    }
    Region& lower = std::prev(upper)->second;
    if (continues(lower, upper->second)) {
        lower.end = upper->second.end;
        regions_.erase(upper);
    }
}

const Region* AddressSpace::region_at(u64 address) const {
    const auto above = regions_.upper_bound(address);
    if (above == regions_.begin()) {
        return nullptr;
    }
    const Region& region = std::prev(above)->second;
    return address < region.end ? &region : nullptr;
}

std::vector<Region> AddressSpace::regions_in(u64 start, u64 end) const {
    std::vector<Region> found;
    const Region* first = region_at(start);
    for (auto next = regions_.lower_bound(first != nullptr ? first->start : start);
         next != regions_.end() && std::max(next->first, start) < end; ++next) {
        found.push_back(part_of(next->second, start, end));
    }
    return found;
}

bool AddressSpace::is_free(u64 start, u64 end) const {
    return regions_in(start, end).empty();
}

bool AddressSpace::is_mapped(u64 start, u64 end) const {
    u64 mapped = 0;
    for (const Region& region : regions_in(start, end)) {
        mapped += region.end - region.start;
    }
    return mapped == end - start;
}

std::optional<u64> AddressSpace::find_free(u64 length, u64 floor, u64 ceiling) const {
    u64 gap_end = ceiling;
    for (auto below = std::make_reverse_iterator(regions_.lower_bound(ceiling)); below != regions_.rend();
         ++below) {
        if (below->second.end <= gap_end && gap_end - below->second.end >= length) {
            break;
        }
        gap_end = below->second.start;
    }
    if (gap_end < floor || gap_end - floor < length) {
        return std::nullopt;
    }
    return gap_end - length;
}

}  // namespace pmusim::process
