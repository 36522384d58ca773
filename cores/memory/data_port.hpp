#pragma once

#include <cstring>
#include <optional>
#include <span>

#include "cores/instruction/op.hpp"
#include "cores/memory/block_outcomes.hpp"
#include "cores/memory/fast_path_tlb.hpp"
#include "cores/memory/maintenance.hpp"

namespace pmusim {

class MemorySystem;

/// An AccessObserver sees every data access to RAM before it is made.
class AccessObserver {
public:
    virtual ~AccessObserver() = default;

    /// An access that crosses a page comes as two.
    virtual void observe(u64 physical_address, unsigned size, Access access) = 0;
};

/// A DeviceAccess makes the accesses that do not go to RAM.
class DeviceAccess {
public:
    virtual ~DeviceAccess() = default;

    /// Returns false if no device answered.
    virtual bool access_device(u64 address, std::span<std::byte> bytes, unsigned element_size,
                               Access access) = 0;
};

/// Instructions load and store through a DataPort. Values are little-endian, and a big-endian instruction set
/// swaps them.
///
/// An instruction makes at most one access, before it changes any register. The access either happens whole
/// or throws, which is what makes faults precise.
class DataPort {
public:
    explicit DataPort(MemorySystem& memory_system);
    DataPort(const DataPort&) = delete;
    DataPort& operator=(const DataPort&) = delete;

    /// Returns whether the access would take the fast path, which calls no function and cannot throw.
    template <Access access>
    bool hits_fast_path(u64 address, unsigned size, unsigned element_size) const {
        return fast_path_tlb_.find<access>(address, size, element_size) != nullptr;
    }

    template <std::unsigned_integral T>
    T load(const Op& op, u64 address) {
        if (const u8* source = fast_path_tlb_.find<Access::read>(address, sizeof(T), sizeof(T))) [[likely]] {
            T value;
            std::memcpy(&value, source, sizeof value);
            return value;
        }
        return static_cast<T>(load_slowly(op, address, sizeof(T)));
    }

    template <std::unsigned_integral T>
    void store(const Op& op, u64 address, T value) {
        if (u8* target = fast_path_tlb_.find<Access::write>(address, sizeof(T), sizeof(T))) [[likely]] {
            std::memcpy(target, &value, sizeof value);
        } else {
            store_slowly(op, address, sizeof(T), value);
        }
    }

    /// Transfers several elements, of up to 256 bytes in all. The access counts as unaligned if `address` is
    /// not a multiple of `element_size`.
    void load_bytes(const Op& op, u64 address, std::span<std::byte> bytes, unsigned element_size) {
        if (const u8* source = fast_path_tlb_.find<Access::read>(address, bytes.size(), element_size))
            [[likely]] {
            std::memcpy(bytes.data(), source, bytes.size());
        } else {
            load_slowly(op, address, bytes, element_size);
        }
    }

    void store_bytes(const Op& op, u64 address, std::span<const std::byte> bytes, unsigned element_size) {
        if (u8* target = fast_path_tlb_.find<Access::write>(address, bytes.size(), element_size)) [[likely]] {
            std::memcpy(target, bytes.data(), bytes.size());
        } else {
            store_slowly(op, address, bytes, element_size);
        }
    }

    /// Prefetches a line. As a hint it never faults, and is dropped if the address cannot be read.
    void preload(const Op& op, u64 address) {
        if (!hits_fast_path<Access::read>(address, 1, 1)) {
            preload_slowly(op, address);
        }
    }

    /// Throws an alignment fault unless `address` is a multiple of `alignment`.
    static void require_alignment(const Op& op, u64 address, u64 alignment, Access access) {
        if ((address & (alignment - 1)) != 0) [[unlikely]] {
            throw Fault{&op, {TrapKind::alignment_fault, access, address}};
        }
    }

    /// Throws a page fault unless user mode could make the access. Only a PrivilegedArchitecture may use it.
    void require_unprivileged(const Op& op, u64 address, unsigned size, Access access) const;
    /// Maintains the line at `address` in every data cache and, unless `to_unification`, in the L2. It faults
    /// as `access` would. The instruction must be marked as stateful.
    void maintain(const Op& op, u64 address, Access access, CacheOperation operation, bool to_unification);

    /// Opens the exclusive monitor on `address`, which the instruction has just loaded. An exception closes
    /// it.
    void reserve(u64 address) { reservation_ = address; }
    /// Closes the monitor, and says whether it was still open on `address`. If so, the store that follows is
    /// the instruction's access; if that faults, the exception closes the monitor anyway.
    bool claim_reservation(const Op& op, u64 address);
    void clear_reservation() { reservation_.reset(); }

    /// Throws NeedsStep unless the instruction is being stepped.
    void require_step(const Op& op) const {
        if (!stepping_) {
            throw NeedsStep{&op};
        }
    }

    // The remaining functions are for the engine.

    void set_stepping(bool stepping) { stepping_ = stepping; }
    /// Sets whether every unaligned access faults.
    void check_alignment(bool checks) { checks_alignment_ = checks; }
    /// While `devices` is not null, accesses that miss the fast path go there. It is set to repeat an
    /// instruction whose address was not in RAM.
    void set_devices(DeviceAccess* devices) { devices_ = devices; }
    /// While there is an observer, no access takes the fast path. Null removes it.
    void set_observer(AccessObserver* observer);
    BlockOutcomes& outcomes() { return outcomes_; }
    const BlockOutcomes& outcomes() const { return outcomes_; }

private:
    void preload_slowly(const Op& op, u64 address);
    u64 load_slowly(const Op& op, u64 address, unsigned size);
    void store_slowly(const Op& op, u64 address, unsigned size, u64 value);
    void load_slowly(const Op& op, u64 address, std::span<std::byte> bytes, unsigned element_size);
    void store_slowly(const Op& op, u64 address, std::span<const std::byte> bytes, unsigned element_size);

    void access_device(const Op& op, u64 address, std::span<std::byte> bytes, unsigned element_size,
                       Access access);

    /// An access that crosses a page covers these two ranges of RAM.
    using Pieces = std::array<std::span<u8>, 2>;
    Pieces access_across_pages(const Op& op, u64 address, unsigned size, unsigned element_size,
                               Access access);
    Mapping translate(const Op& op, u64 address, Access access) const;
    // The next functions are for an access that lies within one page.
    Mapping translate(const Op& op, u64 address, unsigned size, Access access) const;
    u8* access_in_one_page(const Op& op, u64 address, unsigned size, unsigned element_size, Access access);
    u8* access_translated(u64 address, unsigned size, const Mapping& mapping, Access access,
                          AccessOutcome& outcome);
    AccessOutcome::Alignment alignment_of(const Op& op, u64 address, unsigned size, unsigned element_size,
                                          Access access) const;

    BlockOutcomes outcomes_;
    bool stepping_ = false;
    bool checks_alignment_ = false;
    DeviceAccess* devices_ = nullptr;
    MemorySystem& memory_system_;
    AccessObserver* observer_ = nullptr;
    std::optional<u64> reservation_;
    FastPathTlb fast_path_tlb_;
};

}  // namespace pmusim
