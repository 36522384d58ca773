#pragma once

#include "cores/instruction/registers.hpp"
#include "cores/memory/maintenance.hpp"
#include "cores/timing/parameters.hpp"

namespace pmusim {

/// What a core's identification registers tell of it and of its cluster.
struct CoreIdentity {
    u32 midr = 0;
    unsigned core = 0;
    unsigned cores = 1;
    /// Where the cluster's own devices are, for CBAR.
    u64 peripheral_base = 0;
    CacheGeometry l1i;
    CacheGeometry l1d;
    /// Without entries if the core's registers do not know of one.
    CacheGeometry l2{.lines = {.entries = 0}};
};

/// Under which rules the core's accesses are made.
struct TranslationContext {
    Level level = Level::kernel;
    u16 address_space_id = 0;
    /// Every unaligned access faults.
    bool checks_alignment = false;
};

/// The instruction by which code calls firmware.
enum class Conduit : u8 { hvc, smc };

/// Whom a maintenance operation reaches.
enum class Reach : u8 { this_core, all_cores };

/// What a PrivilegedArchitecture can have its core do.
class PrivilegedServices {
public:
    virtual ~PrivilegedServices() = default;

    virtual Registers& registers() = 0;
    /// For table walks. `size` is 4 or 8, and the address aligned. Empty outside RAM.
    virtual std::optional<u64> read_physical(u64 address, unsigned size) const = 0;

    // These take no time. Call them from take(), or from an instruction that synchronises.

    /// Also drops the translations that the host has remembered; the modelled TLBs keep their entries.
    virtual void set_context(const TranslationContext& context) = 0;
    virtual void invalidate_tlbs(const TlbScope& scope, Reach reach) = 0;
    /// The line at a physical address, or all lines.
    virtual void invalidate_instruction_caches(std::optional<u64> address, Reach reach) = 0;
    /// The line in `set` and `way` of this core's L1 (`level` 1) or of the L2 (2).
    virtual void maintain_data_cache(unsigned level, u32 set, u32 way, CacheOperation operation) = 0;
    /// SEV and SEVL. Unless a core waits for an event, the instruction need not synchronise.
    virtual void send_event(Reach reach) = 0;
    virtual bool event_would_wake() const = 0;

    // These let other cores and devices run, so call them from take() only.

    /// Counts an exception, and `cause` if there is one, at the present level. Spends the time of the entry.
    virtual void count_exception(std::optional<Event> cause = std::nullopt) = 0;
    /// Likewise. Call it before leaving the level.
    virtual void count_exception_return() = 0;
    /// Until the interrupt line is up, masked or not.
    virtual void wait_for_interrupt() = 0;
    virtual void wait_for_event() = 0;
    /// The arguments and results are in the first registers. False if nothing answers by that conduit. The
    /// core may have been powered off and reset when this returns.
    virtual bool call_firmware(Conduit conduit) = 0;
};

}  // namespace pmusim
