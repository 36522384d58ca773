#pragma once

#include <vector>

#include "cores/timing/memory_channels.hpp"

namespace pmusim {

/// A LoadStoreUnit times accesses to the caches. Misses and prefetches overlap as far as the fill buffers
/// allow, and stores wait in store buffers.
class LoadStoreUnit {
public:
    /// An access adds these cycles to its instruction.
    struct Delays {
        Cycle translation = 0;
        /// A miss waits this long for a free buffer.
        Cycle buffer = 0;
        /// A load then waits this long for its lines.
        Cycle fill = 0;
        /// These cycles are for uses of the path to the cache after the first, and for the penalty of an
        /// unaligned access.
        Cycle beats = 0;

        Cycle total() const { return translation + buffer + fill + beats; }
    };

    LoadStoreUnit(const CoreTiming& timing, const SharedMemoryTiming& shared);

    /// Must be called for every instruction. One that makes no access has no delays.
    Delays access(const Instruction& instruction, const Outcome& outcome, Cycle start,
                  SmallEventCounts& counts);
    u32 translation_cycles(const AccessOutcome& access) const;
    /// Returns the cycles that the access's refills take if none of them overlap.
    u32 fill_cycles(const AccessOutcome& access) const;
    /// Returns a bound on an instruction's delays and on the work that it leaves in flight, beyond the work
    /// that others have left.
    u32 most_cycles(const Instruction& instruction, const Outcome& outcome) const;

    Cycle stores_done() const { return store_buffer_free_.back(); }
    /// Returns the time that a barrier waits for.
    Cycle accesses_done() const { return std::max(fill_buffer_free_.back(), stores_done()); }
    Cycle all_done() const { return std::max(accesses_done(), channels_.all_free()); }

    void clear();
    void save(SnapshotWriter& writer) const;
    void restore(SnapshotReader& reader);

private:
    /// The cache model lets a line hit as soon as it has been requested. A second field of a structure must
    /// not arrive before the first, so a load whose address uses the same registers as the latest miss is
    /// taken to want the same line.
    struct LatestMiss {
        /// Bit n stands for integer register n.
        u32 address_registers = 0;
        Cycle arrival = 0;
    };

    /// Times all the traffic that an access caused beyond the L1.
    void time_misses(const MemoryUse& memory, const AccessOutcome& access, Cycle start, Delays& delays);
    void share_line(const Instruction& instruction, Cycle start, Delays& delays);
    // Both functions return the time at which their last line arrives.
    Cycle fill_lines(const AccessOutcome& access, Cycle start);
    Cycle fill_line(MemoryChannels::Source source, Cycle start);
    /// Returns when the store leaves its buffer.
    Cycle finish_store(const AccessOutcome& access, Cycle start);
    bool replays(const MemoryUse& memory, Cycle start);

    CoreTiming timing_;
    u32 walk_refill_latency_;
    MemoryChannels channels_;
    // These hold the time at which each buffer is free, in ascending order.
    std::vector<Cycle> fill_buffer_free_;
    std::vector<Cycle> store_buffer_free_;
    /// The latest prefetch comes first.
    std::array<Cycle, AccessOutcome::tracked_prefetches> prefetch_arrivals_{};
    LatestMiss latest_miss_;
    /// A load that starts before this is replayed.
    Cycle replay_until_ = 0;
};

inline Event stall_event(const MemoryUse& memory) {
    return memory.kind == MemoryUse::Kind::store ? Event::store_stall_cycles : Event::load_stall_cycles;
}

inline bool loads_integers(const Instruction& instruction) {
    static constexpr SlotSet vector_slots = [] {
        SlotSet slots;
        for (Slot member = slot::first_vector; member < slot::count; ++member) {
            slots.add(member);
        }
        return slots;
    }();
    return (instruction.destinations & vector_slots).empty();
}

}  // namespace pmusim
