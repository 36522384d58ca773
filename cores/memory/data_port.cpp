#include "cores/memory/data_port.hpp"

#include <algorithm>

#include "cores/memory/memory_system.hpp"

namespace pmusim {
namespace {

bool crosses_page(u64 address, unsigned size) {
    return offset_in_page(address) + size > page_size;
}

}  // namespace

DataPort::DataPort(MemorySystem& memory_system)
    : memory_system_(memory_system), fast_path_tlb_(memory_system.make_fast_path_tlb()) {
    memory_system.attach(fast_path_tlb_);
}

[[gnu::flatten]] u64 DataPort::load_slowly(const Op& op, u64 address, unsigned size) {
    u64 value = 0;
    if (!crosses_page(address, sizeof value) && devices_ == nullptr) [[likely]] {
        std::memcpy(&value, access_in_one_page(op, address, size, size, Access::read), sizeof value);
        return value;  // The caller cuts it to size.
    }
    load_slowly(op, address, std::as_writable_bytes(std::span(&value, 1)).first(size), size);
    return value;
}

void DataPort::store_slowly(const Op& op, u64 address, unsigned size, u64 value) {
    store_slowly(op, address, std::as_bytes(std::span(&value, 1)).first(size), size);
}

[[gnu::noinline]] void DataPort::load_slowly(const Op& op, u64 address, std::span<std::byte> bytes,
                                             unsigned element_size) {
    if (devices_ != nullptr) [[unlikely]] {
        access_device(op, address, bytes, element_size, Access::read);
        return;
    }
    if (!crosses_page(address, bytes.size())) [[likely]] {
        std::memcpy(bytes.data(), access_in_one_page(op, address, bytes.size(), element_size, Access::read),
                    bytes.size());
        return;
    }
    auto target = bytes.begin();
    for (const std::span<u8> piece :
         access_across_pages(op, address, bytes.size(), element_size, Access::read)) {
        target = std::ranges::copy(std::as_bytes(piece), target).out;
    }
}

[[gnu::noinline, gnu::flatten]] void DataPort::store_slowly(const Op& op, u64 address,
                                                            std::span<const std::byte> bytes,
                                                            unsigned element_size) {
    if (devices_ != nullptr) [[unlikely]] {
        // TLM has no const data pointer for writes.
        access_device(op, address, {const_cast<std::byte*>(bytes.data()), bytes.size()}, element_size,
                      Access::write);
        return;
    }
    if (!crosses_page(address, bytes.size())) [[likely]] {
        std::memcpy(access_in_one_page(op, address, bytes.size(), element_size, Access::write), bytes.data(),
                    bytes.size());
        return;
    }
    for (const std::span<u8> piece :
         access_across_pages(op, address, bytes.size(), element_size, Access::write)) {
        std::ranges::copy(bytes.first(piece.size()), std::as_writable_bytes(piece).begin());
        bytes = bytes.subspan(piece.size());
    }
}

[[gnu::noinline]] void DataPort::access_device(const Op& op, u64 address, std::span<std::byte> bytes,
                                               unsigned element_size, Access access) {
    require_alignment(op, address, element_size, access);
    if (!devices_->access_device(address, bytes, element_size, access)) {
        throw Fault{&op, {TrapKind::page_fault, access, address}};
    }
}

void DataPort::require_unprivileged(const Op& op, u64 address, unsigned size, Access access) const {
    for (const u64 first : {address, std::max(address, page_of(address + size - 1))}) {
        if (devices_ == nullptr && !memory_system_.is_open_to_user(first, access)) {
            throw Fault{&op, {TrapKind::page_fault, access, first, true}};
        }
    }
}

void DataPort::maintain(const Op& op, u64 address, Access access, CacheOperation operation,
                        bool to_unification) {
    if (devices_ == nullptr) {
        memory_system_.maintain_data(translate(op, address, access).physical_page + offset_in_page(address),
                                     operation, to_unification);
    }
}

void DataPort::preload_slowly(const Op& op, u64 address) {
    if (const std::optional<Mapping> mapping = memory_system_.translate(address, Access::read)) {
        AccessOutcome outcome;
        memory_system_.preload(address, *mapping, outcome);
        outcomes_.note_data(op.instruction, outcome);
    }
}

Mapping DataPort::translate(const Op& op, u64 address, Access access) const {
    const std::optional<Mapping> mapping = memory_system_.translate(address, access);
    if (!mapping) {
        throw Fault{&op, {TrapKind::page_fault, access, address}};
    }
    return *mapping;
}

Mapping DataPort::translate(const Op& op, u64 address, unsigned size, Access access) const {
    const Mapping mapping = translate(op, address, access);
    if (access == Access::write &&
        memory_system_.ram().holds_code(mapping.physical_page + offset_in_page(address), size)) {
        require_step(op);  // The store may change the block that is running.
    }
    return mapping;
}

AccessOutcome::Alignment DataPort::alignment_of(const Op& op, u64 address, unsigned size,
                                                unsigned element_size, Access access) const {
    using enum AccessOutcome::Alignment;
    if ((address & (element_size - 1)) == 0) {
        return aligned;
    }
    if (checks_alignment_) {
        throw Fault{&op, {TrapKind::alignment_fault, access, address}};
    }
    const u32 width = memory_system_.split_bytes(access);
    return address % width + size > width ? split : unaligned;
}

u8* DataPort::access_in_one_page(const Op& op, u64 address, unsigned size, unsigned element_size,
                                 Access access) {
    AccessOutcome outcome;
    outcome.alignment = alignment_of(op, address, size, element_size, access);
    u8* bytes = nullptr;
    if (fast_path_tlb_.has_page(address, access)) {
        const u64 offset = fast_path_tlb_.ram_offset(address);
        bytes = memory_system_.ram().unguarded_bytes() + offset;
        __builtin_prefetch(bytes);
        memory_system_.access_lines(address, memory_system_.ram().base() + offset, size, access, outcome);
    } else {
        bytes = access_translated(address, size, translate(op, address, size, access), access, outcome);
    }
    outcomes_.note_data(op.instruction, outcome);
    return bytes;
}

[[gnu::noinline]] DataPort::Pieces DataPort::access_across_pages(const Op& op, u64 address, unsigned size,
                                                                 unsigned element_size, Access access) {
    const unsigned in_first = page_size - offset_in_page(address);
    const unsigned in_second = size - in_first;
    const Mapping first = translate(op, address, in_first, access);
    const Mapping second = translate(op, address + in_first, in_second, access);

    AccessOutcome outcome;
    outcome.alignment = alignment_of(op, address, size, element_size, access);
    const Pieces pieces = {
        std::span(access_translated(address, in_first, first, access, outcome), in_first),
        std::span(access_translated(address + in_first, in_second, second, access, outcome), in_second)};
    outcomes_.note_data(op.instruction, outcome);
    return pieces;
}

u8* DataPort::access_translated(u64 address, unsigned size, const Mapping& mapping, Access access,
                                AccessOutcome& outcome) {
    PhysicalMemory& ram = memory_system_.ram();
    const u64 physical_address = mapping.physical_page + offset_in_page(address);
    u8* const bytes = ram.unguarded_bytes() + (physical_address - ram.base());
    // What misses in the model is likely to miss in the host too. The prefetch overlaps the host's miss with
    // the model's work.
    __builtin_prefetch(bytes);
    memory_system_.access_data(address, size, mapping, access, outcome);
    if (observer_ != nullptr) {
        observer_->observe(physical_address, size, access);
    } else if (access == Access::read || !ram.holds_code(physical_address)) {
        fast_path_tlb_.add_page(address, mapping.physical_page - ram.base(), access);
    }
    return access == Access::write ? ram.modify(physical_address, size).data() : bytes;
}

bool DataPort::claim_reservation(const Op& op, u64 address) {
    const bool open = reservation_ == address;
    if (open && devices_ == nullptr) {
        // If the store has to be run again by stepping, it must find the monitor as it was.
        constexpr u64 widest = 16;
        translate(op, align_down(address, widest), widest, Access::write);
    }
    reservation_.reset();
    return open;
}

void DataPort::set_observer(AccessObserver* observer) {
    observer_ = observer;
    if (observer != nullptr) {
        memory_system_.flush_fast_path_tlb();
    }
}

}  // namespace pmusim
