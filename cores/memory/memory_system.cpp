#include "cores/memory/memory_system.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace pmusim {
namespace {

// A TLB's tag.
constexpr Field tag_address_space{63, 48};
constexpr Field tag_page{47, 0};

Random stream(u64 seed, unsigned core, std::string_view part) {
    return {seed, fmt::format("cpu{}.{}", core, part)};
}

}  // namespace

MemorySystem::MemorySystem(const CoreTiming& timing, SharedMemory& shared, u64 seed, unsigned core)
    : timing_(timing),
      shared_(shared),
      data_line_shift_(std::countr_zero(timing.l1d.line_bytes)),
      code_line_shift_(std::countr_zero(timing.l1i.line_bytes)),
      itlb_(timing.itlb, stream(seed, core, "itlb")),
      dtlb_(timing.dtlb, stream(seed, core, "dtlb")),
      main_tlb_(timing.main_tlb, stream(seed, core, "main_tlb")),
      l1i_(timing.l1i.lines, stream(seed, core, "l1i")),
      l1d_(timing.l1d.lines, stream(seed, core, "l1d")),
      granules_(shared.ram().size() >> QuietMap::granule_shift) {}

void MemorySystem::set_address_space(const Translator& translator) {
    if (&translator == translator_ && translator.address_space_id() == address_space_id_) {
        return;
    }
    translator_ = &translator;
    address_space_id_ = translator.address_space_id();
    forget_quiet_pages();
    ++fetch_epoch_;
}

void MemorySystem::flush_translations(u16 address_space_id, u64 start, u64 end) {
    forget_quiet_pages();
    ++fetch_epoch_;
    for (TagArray* tlb : {&itlb_, &dtlb_, &main_tlb_}) {
        for (TagArray::Entry& entry : tlb->entries()) {
            const u64 page = tag_page.of(entry.tag) << page_shift;
            if (tag_address_space.of(entry.tag) == address_space_id && page >= page_of(start) && page < end) {
                entry = {};
            }
        }
    }
}

void MemorySystem::forget_quiet_pages() {
    for (const TagArray::Entry& entry : dtlb_.entries()) {
        quiet_->forget_page(entry.tag << page_shift);
    }
}

u64 MemorySystem::page_tag(u64 address) const {
    return tag_address_space.with(address_space_id_) | tag_page.with(address >> page_shift);
}

TagArray::Entry MemorySystem::look_up_page(TagArray& first_level, u64 address, const Mapping& mapping,
                                           AccessOutcome& outcome) {
    const u64 tag = page_tag(address);
    if (first_level.find(tag) != nullptr) {
        return {};
    }
    ++changes_;
    ++outcome.tlb_refills;
    if (main_tlb_.find(tag) == nullptr) {
        ++outcome.walks;
        outcome.walk_misses += shared_.touch(mapping.descriptor, Access::read, outcome) ? 0 : 1;
        main_tlb_.insert({tag});
    }
    return first_level.insert({tag});
}

void MemorySystem::access_data(u64 address, unsigned size, const Mapping& mapping, Access access,
                               AccessOutcome& outcome) {
    if (const TagArray::Entry replaced = look_up_page(dtlb_, address, mapping, outcome); replaced.valid()) {
        quiet_->forget_page(replaced.tag << page_shift);
    }
    const u64 first = mapping.physical_page + offset_in_page(address);
    const u64 line_bytes = timing_.l1d.line_bytes;
    for (u64 line = align_down(first, line_bytes); line < first + size; line += line_bytes) {
        access_data_line(line, access, outcome);
    }
}

void MemorySystem::access_data_line(u64 physical_address, Access access, AccessOutcome& outcome) {
    const u64 tag = physical_address >> data_line_shift_;
    const bool writes = access == Access::write;
    if (TagArray::Entry* line = l1d_.find(tag)) {
        if (line->dirty || !writes) {
            return;
        }
        line->dirty = true;
    } else {
        ++outcome.l1_refills;
        outcome.l2_refills += shared_.touch(physical_address, Access::read, outcome) ? 0 : 1;
        const TagArray::Entry evicted = l1d_.insert({tag, writes});
        if (evicted.valid()) {
            mark_granules(evicted.tag, 0);
        }
        if (evicted.dirty) {
            ++outcome.l1_writebacks;
            shared_.touch(evicted.tag << data_line_shift_, Access::write, outcome);
        }
    }
    ++changes_;
    mark_granules(tag, QuietMap::quiet_to_read | (writes ? QuietMap::quiet_to_write : 0));
}

void MemorySystem::mark_granules(u64 line_tag, u8 flags) {
    const u64 first = ((line_tag << data_line_shift_) - ram().base()) >> QuietMap::granule_shift;
    std::fill_n(granules_.data() + first, timing_.l1d.line_bytes >> QuietMap::granule_shift, flags);
}

template <typename Visit>
void MemorySystem::for_each_code_line(u64 address, unsigned size, Visit visit) const {
    const u64 line_bytes = timing_.l1i.line_bytes;
    std::optional<Mapping> mapping;
    for (u64 line = align_down(address, line_bytes); line < address + size; line += line_bytes) {
        if (!mapping || offset_in_page(line) == 0) {
            mapping = translate(line, Access::execute);
        }
        visit(line, mapping.value());
    }
}

AccessOutcome MemorySystem::fetch(u64 address, unsigned size) {
    AccessOutcome outcome;
    for_each_code_line(address, size, [&](u64 line, const Mapping& mapping) {
        bool replaced = look_up_page(itlb_, line, mapping, outcome).valid();
        const u64 physical_address = mapping.physical_page + offset_in_page(line);
        const u64 tag = physical_address >> code_line_shift_;
        if (l1i_.find(tag) == nullptr) {
            ++changes_;
            ++outcome.l1_refills;
            outcome.l2_refills += shared_.touch(physical_address, Access::read, outcome) ? 0 : 1;
            replaced |= l1i_.insert({tag}).valid();
        }
        fetch_epoch_ += replaced ? 1 : 0;
    });
    return outcome;
}

bool MemorySystem::can_fetch_quietly(u64 address, unsigned size) {
    bool quiet = true;
    for_each_code_line(address, size, [&](u64 line, const Mapping& mapping) {
        const u64 tag = (mapping.physical_page + offset_in_page(line)) >> code_line_shift_;
        quiet = quiet && l1i_.find(tag) != nullptr && itlb_.find(page_tag(line)) != nullptr;
    });
    return quiet;
}

}  // namespace pmusim
