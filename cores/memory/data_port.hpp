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

/// Sees every access before it is made.
class AccessObserver {
public:
    virtual ~AccessObserver() = default;

    /// An access that crosses a page comes as two.
    virtual void observe(u64 physical_address, unsigned size, Access access) = 0;
};

/// The way to whatever is not RAM.
class DeviceAccess {
public:
    virtual ~DeviceAccess() = default;

    /// False if nothing answered.
    virtual bool access_device(u64 address, std::span<std::byte> bytes, unsigned element_size,
                               Access access) = 0;
};

/// How instructions load and store. Values are little-endian; a big-endian instruction set swaps them.
///
/// An instruction makes at most one access, before it changes any register. The access either happens whole
/// or throws, which is what makes faults precise.
class DataPort {
public:
    explicit DataPort(MemorySystem& system);
    DataPort(const DataPort&) = delete;
    DataPort& operator=(const DataPort&) = delete;

    /// Whether the access would be made without leaving this header.
    template <Access access>
    bool is_quiet(u64 address, unsigned size, unsigned element_size) const {
        return quiet_.find<access>(address, size, element_size) != nullptr;
    }

    template <std::unsigned_integral T>
    T load(const Op& op, u64 address) {
        if (const u8* source = quiet_.find<Access::read>(address, sizeof(T), sizeof(T))) [[likely]] {
            T value;
            std::memcpy(&value, source, sizeof value);
            return value;
        }
        return static_cast<T>(load_slowly(op, address, sizeof(T)));
    }

    template <std::unsigned_integral T>
    void store(const Op& op, u64 address, T value) {
        if (u8* target = quiet_.find<Access::write>(address, sizeof(T), sizeof(T))) [[likely]] {
            std::memcpy(target, &value, sizeof value);
        } else {
            store_slowly(op, address, sizeof(T), value);
        }
    }

    /// A transfer of several elements, of up to 256 bytes in all. It counts as unaligned if `address` is not
    /// a multiple of `element_size`.
    void load_bytes(const Op& op, u64 address, std::span<std::byte> bytes, unsigned element_size) {
        if (const u8* source = quiet_.find<Access::read>(address, bytes.size(), element_size)) [[likely]] {
            std::memcpy(bytes.data(), source, bytes.size());
        } else {
            load_slowly(op, address, bytes, element_size);
        }
    }

    void store_bytes(const Op& op, u64 address, std::span<const std::byte> bytes, unsigned element_size) {
        if (u8* target = quiet_.find<Access::write>(address, bytes.size(), element_size)) [[likely]] {
            std::memcpy(target, bytes.data(), bytes.size());
        } else {
            store_slowly(op, address, bytes, element_size);
        }
    }

    /// A hint: it never faults, and is dropped if the address cannot be read.
    void preload(const Op& op, u64 address) {
        if (!is_quiet<Access::read>(address, 1, 1)) {
            preload_slowly(op, address);
        }
    }

    /// Throws an alignment fault unless `address` is a multiple of `alignment`.
    static void require_alignment(const Op& op, u64 address, u64 alignment, Access access) {
        if ((address & (alignment - 1)) != 0) [[unlikely]] {
            throw Fault{&op, {TrapKind::alignment_fault, access, address}};
        }
    }

    /// Throws a page fault unless user mode could make the access. Only for a PrivilegedArchitecture.
    void require_unprivileged(const Op& op, u64 address, unsigned size, Access access) const;
    /// For the line at `address`, in every data cache and, unless `to_unification`, the L2. It faults as
    /// `access` would. Its instruction is stateful.
    void maintain(const Op& op, u64 address, Access access, CacheOperation operation, bool to_unification);

    /// Opens the exclusive monitor on `address`, which the instruction has just loaded. An exception closes
    /// it.
    void reserve(u64 address) { reservation_ = address; }
    /// Closes the monitor, and says whether it was still open on `address`. If so, the store that follows is
    /// the instruction's access; if that faults, the exception closes the monitor anyway.
    bool claim_reservation(const Op& op, u64 address);
    void clear_reservation() { reservation_.reset(); }

    /// Returns only if the instruction is being run on its own.
    void require_step(const Op& op) const {
        if (!stepping_) {
            throw NeedsStep{&op};
        }
    }

    // The rest is for the engine.

    void set_stepping(bool stepping) { stepping_ = stepping; }
    /// Whether every unaligned access faults.
    void check_alignment(bool checks) { checks_alignment_ = checks; }
    /// While this is not null, accesses go there. It is for an instruction that has met a device.
    void set_devices(DeviceAccess* devices) { devices_ = devices; }
    /// Null ends the observation.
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

    /// The two stretches of RAM that an access covers if it crosses a page.
    using Pieces = std::array<std::span<u8>, 2>;
    Pieces reach_across(const Op& op, u64 address, unsigned size, unsigned element_size, Access access);
    Mapping translate(const Op& op, u64 address, Access access) const;
    // These are for an access that lies within one page.
    Mapping translate(const Op& op, u64 address, unsigned size, Access access) const;
    u8* reach_whole(const Op& op, u64 address, unsigned size, unsigned element_size, Access access);
    u8* reach_in_page(u64 address, unsigned size, const Mapping& mapping, Access access,
                      AccessOutcome& outcome);
    AccessOutcome::Alignment alignment_of(const Op& op, u64 address, unsigned size, unsigned element_size,
                                          Access access) const;

    BlockOutcomes outcomes_;
    bool stepping_ = false;
    bool checks_alignment_ = false;
    DeviceAccess* devices_ = nullptr;
    MemorySystem& system_;
    AccessObserver* observer_ = nullptr;
    std::optional<u64> reservation_;
    FastPathTlb quiet_;
};

}  // namespace pmusim
