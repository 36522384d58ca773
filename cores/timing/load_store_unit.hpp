#pragma once

#include <vector>

#include "cores/timing/memory_channels.hpp"

namespace pmusim {

/// Times accesses to the caches: misses and prefetches overlap as far as the fill buffers allow, and stores
/// wait in buffers.
class LoadStoreUnit {
public:
    /// The cycles that an access adds to its instruction, by cause.
    struct Delays {
        Cycle translation = 0;
        /// Until a miss has a buffer to wait in.
        Cycle buffer = 0;
        /// From then until a load has its lines.
        Cycle fill = 0;
        /// Further uses of the path to the cache, and the penalties of unaligned ones.
        Cycle beats = 0;

        Cycle total() const { return translation + buffer + fill + beats; }
    };

    LoadStoreUnit(const CoreTiming& timing, const SharedMemoryTiming& shared);

    /// Must see every instruction. One that makes no access has no delays.
    Delays access(const Instruction& instruction, const Outcome& outcome, Cycle start,
                  SmallEventCounts& tally);
    u32 translation_cycles(const AccessOutcome& access) const;
    /// With nothing overlapped.
    u32 fill_cycles(const AccessOutcome& access) const;
    /// A bound on an instruction's delays, and on the work that it leaves, beyond the work left by others.
    u32 most_cycles(const Instruction& instruction, const Outcome& outcome) const;

    Cycle stores_done() const { return store_buffer_free_.back(); }
    /// What a barrier waits for.
    Cycle accesses_done() const { return std::max(fill_buffer_free_.back(), stores_done()); }
    Cycle all_done() const { return std::max(accesses_done(), channels_.all_free()); }

    void clear();
    void save(SnapshotWriter& writer) const;
    void restore(SnapshotReader& reader);

private:
    /// The caches let a line be used as soon as it has been asked for. So that a second field of a structure
    /// does not come before the first, a load whose address has the same registers as the latest that missed
    /// is taken to want the same line.
    struct LatestMiss {
        /// Bit n stands for integer register n.
        u32 address_registers = 0;
        Cycle arrival = 0;
    };

    /// Does all that an access set off beyond the L1.
    void meet_misses(const MemoryUse& memory, const AccessOutcome& access, Cycle start, Delays& delays);
    void share_line(const Instruction& instruction, Cycle start, Delays& delays);
    /// Each returns when its last line arrives.
    Cycle fill_lines(const AccessOutcome& access, Cycle start);
    Cycle fill_line(MemoryChannels::Source source, Cycle start);
    /// Returns when the store leaves its buffer.
    Cycle finish_store(const AccessOutcome& access, Cycle start);
    bool replays(const MemoryUse& memory, Cycle start);

    CoreTiming timing_;
    u32 walk_refill_latency_;
    MemoryChannels channels_;
    /// These two are kept sorted.
    std::vector<Cycle> fill_buffer_free_;
    std::vector<Cycle> store_buffer_free_;
    /// The latest is first.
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
