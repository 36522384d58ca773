#pragma once

// What the in-order and the out-of-order pipeline are both made of.

#include <algorithm>
#include <span>

#include "cores/timing/pipeline.hpp"

namespace pmusim {

using Cycle = u64;

/// Writes times relative to `origin`. Those up to `horizon` can delay nothing, and all become zero.
class SnapshotWriter {
public:
    SnapshotWriter(Pipeline::Snapshot& snapshot, Cycle origin, Cycle horizon)
        : snapshot_(snapshot), origin_(origin), horizon_(horizon) {
        snapshot.clear();
    }

    bool is_to_come(Cycle time) const { return time > horizon_; }
    void put(u64 value) { snapshot_.push_back(static_cast<char32_t>(value)); }
    void put_time(Cycle time) { put(is_to_come(time) ? time - origin_ : 0); }
    void put_times(std::span<const Cycle> times) {
        for (const Cycle time : times) {
            put_time(time);
        }
    }

private:
    Pipeline::Snapshot& snapshot_;
    Cycle origin_;
    Cycle horizon_;
};

class SnapshotReader {
public:
    explicit SnapshotReader(const Pipeline::Snapshot& snapshot) : snapshot_(snapshot) {}

    bool is_at_end() const { return position_ == snapshot_.size(); }
    u32 take() { return snapshot_[position_++]; }
    void take_times(std::span<Cycle> times) {
        for (Cycle& time : times) {
            time = take();
        }
    }

private:
    const Pipeline::Snapshot& snapshot_;
    std::size_t position_ = 0;
};

/// A point that instructions pass in order, so many in a cycle.
struct Stage {
    Cycle cycle = 0;
    u32 used = 0;

    void wait_until(Cycle time) {
        if (time > cycle) {
            *this = {time, 0};
        }
    }
    /// The first cycle with room for another instruction.
    Cycle next_free(u32 width) const { return used >= width ? cycle + 1 : cycle; }
    Cycle pass(u32 width) {
        wait_until(next_free(width));
        ++used;
        return cycle;
    }
};

/// Counts the cycles that one instruction moved a stage on, and shares out the empty ones among their causes.
class CycleAccount {
public:
    CycleAccount(const Stage& before, const Stage& after, SmallEventCounts& tally) : tally_(tally) {
        const Cycle elapsed = after.cycle - before.cycle;
        if (elapsed == 0) {
            tally[Event::dual_issue_cycles] += after.used == 2 ? 1 : 0;
            return;
        }
        unexplained_ = elapsed - 1;
        tally[Event::cycles] += elapsed;
        tally[Event::empty_cycles] += unexplained_;
        tally[Event::single_issue_cycles] += before.used == 1 ? 1 : 0;
    }

    /// A delay counts as a stall only as far as other work did not hide it.
    void blame(Event cause, Cycle delay) {
        const Cycle stalled = std::min(unexplained_, delay);
        tally_[cause] += stalled;
        unexplained_ -= stalled;
    }

private:
    SmallEventCounts& tally_;
    Cycle unexplained_ = 0;
};

/// When each pipe is free and each slot's value is ready.
class Scoreboard {
public:
    Cycle pipe_free(Pipe pipe) const { return pipe_free_[static_cast<std::size_t>(pipe)]; }
    Cycle all_pipes_free() const { return std::ranges::max(pipe_free_); }
    void occupy(Pipe pipe, Cycle until) {
        if (pipe != Pipe::any) {
            pipe_free_[static_cast<std::size_t>(pipe)] = until;
        }
    }

    Cycle ready(const SlotSet& slots) const;
    Cycle all_ready() const { return ready(awaited_); }
    /// The part of that time which is owed to loads that missed.
    Cycle misses_ready(const SlotSet& slots) const;
    /// A written-back address has a time of its own.
    void expect_results(const Instruction& instruction, Cycle results, Cycle address, bool missed = false);

    void clear();
    /// It must be the last part of a snapshot.
    void save(SnapshotWriter& writer) const;
    void restore(SnapshotReader& reader);

private:
    struct Result {
        Cycle ready = 0;
        bool missed = false;
    };

    std::array<Cycle, pipe_names.size()> pipe_free_{};
    /// The slots outside `awaited_` are ready already.
    std::array<Result, slot::count> results_{};
    SlotSet awaited_;
};

inline bool serialises(const Instruction& instruction) {
    return instruction.work == Work::barrier || instruction.work == Work::system;
}

/// What an instruction waits for, by when it needs it.
struct Needs {
    SlotSet first;
    /// An addend or a value to store, and what a condition needs.
    SlotSet later;
};

/// An instruction that fails its condition passes the old values of its destinations on.
inline Needs needs_of(const Instruction& instruction) {
    const SlotSet later = instruction.memory.kind == MemoryUse::Kind::store
                              ? instruction.sources.without(instruction.memory.address)
                              : instruction.addend;
    const SlotSet first = instruction.sources.without(later);
    if (instruction.condition.empty()) {
        return {first, later};
    }
    return {first, later | instruction.condition | instruction.destinations};
}

}  // namespace pmusim
