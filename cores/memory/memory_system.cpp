#include "cores/memory/memory_system.hpp"

#include <fmt/format.h>

namespace pmusim {
namespace {

// A TLB entry's tag has these fields.
constexpr Field tag_address_space{63, 48};
constexpr Field tag_global{47, 47};
constexpr Field tag_size_shift{46, 41};
/// This field holds the virtual address, divided by the number of bytes that the entry maps.
constexpr Field tag_page{40, 0};

bool is_in_scope(u64 tag, const TlbScope& scope) {
    if (scope.address && tag_page.of(tag) != tag_page.of(*scope.address >> tag_size_shift.of(tag))) {
        return false;
    }
    if (!scope.address_space_id) {
        return true;
    }
    return tag_global.of(tag) != 0 ? scope.address.has_value()
                                   : tag_address_space.of(tag) == *scope.address_space_id;
}

Random stream(u64 seed, unsigned core, std::string_view part) {
    return {seed, fmt::format("cpu{}.{}", core, part)};
}

}  // namespace

MemorySystem::MemorySystem(const CoreTiming& timing, SharedMemory& shared, u64 seed, unsigned core)
    : timing_(timing),
      shared_(shared),
      code_line_shift_(std::countr_zero(timing.l1i.line_bytes)),
      itlb_(timing.itlb, stream(seed, core, "itlb")),
      dtlb_(timing.dtlb, stream(seed, core, "dtlb")),
      main_tlb_(timing.main_tlb, stream(seed, core, "main_tlb")),
      l1i_(timing.l1i.lines, stream(seed, core, "l1i")),
      l1d_(timing, shared, stream(seed, core, "l1d"), stream(seed, core, "merge_buffer")),
      fetch_fast_path_(shared.ram()) {}

void MemorySystem::set_address_space(const Translator& translator) {
    if (&translator == translator_ && translator.address_space_id() == address_space_id_) {
        return;
    }
    translator_ = &translator;
    address_space_id_ = translator.address_space_id();
    forget_translations();
}

void MemorySystem::flush_translations(u16 address_space_id, u64 start, u64 end) {
    forget_translations();
    for (TagArray* tlb : {&itlb_, &dtlb_, &main_tlb_}) {
        for (const TagArray::Entry& entry : tlb->entries()) {
            const u64 reach = bit(tag_size_shift.of(entry.tag));
            const u64 first = tag_page.of(entry.tag) * reach;
            if (entry.valid() && tag_address_space.of(entry.tag) == address_space_id &&
                first >= align_down(start, reach) && first < end) {
                tlb->remove(entry);
            }
        }
    }
}

void MemorySystem::invalidate_tlbs(const TlbScope& scope) {
    forget_translations();
    for (TagArray* tlb : {&itlb_, &dtlb_, &main_tlb_}) {
        for (const TagArray::Entry& entry : tlb->entries()) {
            if (entry.valid() && is_in_scope(entry.tag, scope)) {
                tlb->remove(entry);
            }
        }
    }
}

bool MemorySystem::is_open_to_user(u64 address, Access access) {
    const std::pair key(page_of(address), access);
    if (open_to_user_ != key && unprivileged_translator_->translate(address, access)) {
        open_to_user_ = key;
    }
    return open_to_user_ == key;
}

void MemorySystem::invalidate_instructions(std::optional<u64> physical_address) {
    if (!physical_address) {
        for (const TagArray::Entry& line : l1i_.entries()) {
            drop_instruction_line(line);
        }
    } else if (const TagArray::Entry* line = l1i_.find(code_line_of(*physical_address))) {
        drop_instruction_line(*line);
    }
}

void MemorySystem::drop_instruction_line(const TagArray::Entry& line) {
    if (line.valid()) {
        ++changes_;
        fetch_fast_path_.set_line(line.tag << code_line_shift_, timing_.l1i.line_bytes, false);
        l1i_.remove(line);
    }
}

void MemorySystem::maintain_data(u64 physical_address, CacheOperation operation, bool to_unification) {
    for (DataCache* const cache : shared_.data_caches()) {
        cache->maintain(physical_address, operation);
    }
    if (!to_unification) {
        shared_.maintain(physical_address, operation);
    }
}

void MemorySystem::maintain_data(unsigned level, u32 set, u32 way, CacheOperation operation) {
    if (level == 1) {
        if (const std::optional<u64> address = l1d_.address_in(set, way)) {
            l1d_.maintain(*address, operation);
        }
    } else if (const std::optional<u64> address = shared_.address_in(set, way)) {
        shared_.maintain(*address, operation);
    }
}

void MemorySystem::forget_translations() {
    ++changes_;
    open_to_user_.reset();
    translations_.clear();
    flush_fast_path_tlb();
    for (const TagArray::Entry& entry : itlb_.entries()) {
        fetch_fast_path_.forget_page(entry.tag << page_shift);
    }
}

void MemorySystem::flush_fast_path_tlb() {
    for (const TagArray::Entry& entry : dtlb_.entries()) {
        fast_path_tlb_->forget_page(entry.tag << page_shift);
    }
}

u64 MemorySystem::tlb_tag(u64 address, const Mapping& mapping, unsigned size_shift) const {
    return (mapping.is_global ? tag_global.mask() : tag_address_space.with(address_space_id_)) |
           tag_size_shift.with(size_shift) | tag_page.with(address >> size_shift);
}

TagArray::Entry MemorySystem::look_up_page(TagArray& first_level, u64 address, const Mapping& mapping,
                                           AccessOutcome& outcome) {
    const u64 tag = tlb_tag(address, mapping, page_shift);
    if (first_level.find(tag) != nullptr) {
        return {};
    }
    ++changes_;
    // A flat page takes an entry too, because the fast paths hold only pages that the first-level TLBs have.
    if (!mapping.is_flat) [[likely]] {
        ++outcome.tlb_refills;
        if (!touch_main_tlb(address, mapping)) {
            walk(mapping, outcome);
        }
    }
    return first_level.insert({tag});
}

bool MemorySystem::touch_main_tlb(u64 address, const Mapping& mapping) {
    if (timing_.main_tlb.entries == 0) {
        return false;
    }
    const u64 tag = tlb_tag(address, mapping, mapping.size_shift + std::countr_zero(timing_.pages_per_entry));
    if (TagArray::Entry* entry = main_tlb_.find(tag)) {
        main_tlb_.use(*entry);
        return true;
    }
    main_tlb_.insert({tag});
    return false;
}

// A walk reads only the last descriptor. The upper levels of the tables are small, and are taken to be
// cached.
[[gnu::noinline]] void MemorySystem::walk(const Mapping& mapping, AccessOutcome& outcome) {
    ++outcome.walks;
    if (timing_.walks_through_l1) {
        l1d_.read_descriptor(mapping.descriptor, outcome);
    } else {
        ++outcome.walk_refills;
        outcome.walk_misses += shared_.touch(mapping.descriptor, Access::read, outcome) ? 0 : 1;
    }
}

void MemorySystem::look_up_data_page(u64 address, const Mapping& mapping, AccessOutcome& outcome) {
    if (const TagArray::Entry replaced = look_up_page(dtlb_, address, mapping, outcome); replaced.valid()) {
        fast_path_tlb_->forget_page(replaced.tag << page_shift);
    }
}

[[gnu::flatten]] void MemorySystem::access_data(u64 address, unsigned size, const Mapping& mapping,
                                                Access access, AccessOutcome& outcome) {
    look_up_data_page(address, mapping, outcome);
    l1d_.access(address, mapping.physical_page + offset_in_page(address), size, access, outcome);
}

void MemorySystem::preload(u64 address, const Mapping& mapping, AccessOutcome& outcome) {
    look_up_data_page(address, mapping, outcome);
    l1d_.preload(mapping.physical_page + offset_in_page(address), outcome);
}

[[gnu::flatten]] AccessOutcome MemorySystem::fetch(u64 address, unsigned size) {
    AccessOutcome outcome;
    for (u64 line = code_line_of(address); line <= code_line_of(address + size - 1); ++line) {
        fetch_line(line << code_line_shift_, outcome);
    }
    return outcome;
}

void MemorySystem::fetch_line(u64 address, AccessOutcome& outcome) {
    const std::optional<Mapping> found = translate(address, Access::execute);
    if (!found) [[unlikely]] {
        return;  // The block that is running has unmapped itself.
    }
    const Mapping& mapping = *found;
    if (const TagArray::Entry replaced = look_up_page(itlb_, address, mapping, outcome); replaced.valid()) {
        fetch_fast_path_.forget_page(replaced.tag << page_shift);
    }
    fetch_fast_path_.add_page(address, mapping.physical_page);

    const u64 physical_address = mapping.physical_page + offset_in_page(address);
    const u64 tag = code_line_of(physical_address);
    if (l1i_.find(tag) != nullptr) {
        return;
    }
    ++changes_;
    ++outcome.l1_refills;
    outcome.l2_refills += shared_.touch(physical_address, Access::read, outcome) ? 0 : 1;
    if (const TagArray::Entry replaced = l1i_.insert({tag}); replaced.valid()) {
        fetch_fast_path_.set_line(replaced.tag << code_line_shift_, timing_.l1i.line_bytes, false);
    }
    fetch_fast_path_.set_line(physical_address, timing_.l1i.line_bytes, true);
}

}  // namespace pmusim
