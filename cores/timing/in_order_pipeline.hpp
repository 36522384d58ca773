#pragma once

#include "cores/timing/load_store_unit.hpp"

namespace pmusim {

/// Issues up to `width` instructions a cycle, in order: one that lacks an operand or its pipe holds up all
/// that follow. An instruction counts as complete when it lets go of the issue stage.
///
/// The scoreboard holds the time at which a value is ready for the use that needs it earliest.
class InOrderPipeline final : public Pipeline {
public:
    InOrderPipeline(const CoreTiming& timing, const SharedMemoryTiming& shared);

    void advance(const Instruction& instruction, const Outcome& outcome, SmallEventCounts& tally) override;
    void drain() override;
    void save(Snapshot& snapshot) const override;
    void restore(const Snapshot& snapshot) override;
    u32 backlog() const override;
    u32 most_cycles(const Instruction& instruction, const Outcome& outcome) const override;

private:
    /// The cycles that an instruction waits to issue, by cause, one after the other.
    struct Waits {
        Cycle redirection = 0;
        Cycle translation = 0;
        Cycle fetch = 0;
        Cycle missed_load = 0;
        Cycle operand = 0;
        Cycle address = 0;
    };

    /// The latest wait for a load that missed.
    struct Stall {
        Cycle start = 0;
        Cycle length = 0;
    };

    bool is_in_shadow(Cycle issue) const {
        return stall_.length > 0 && issue < stall_.start + stall_.length + timing_.miss_shadow;
    }
    /// When an instruction that issues at `issue` starts its work: before the stall, if it slipped in.
    Cycle start_of_work(const Instruction& instruction, Cycle issue) const;
    /// Returns the cycle in which the instruction can issue.
    Cycle wait_to_issue(const Instruction& instruction, const Outcome& outcome, Waits& waits) const;
    u32 branch_penalty(const Instruction& instruction, const Outcome& outcome) const;
    Cycle all_done() const;

    CoreTiming timing_;
    LoadStoreUnit memory_;
    /// By how many cycles that use needs it before a sum does.
    u32 longest_lead_;
    Scoreboard scoreboard_;
    /// At first, as after an exception, the cycle is taken.
    Stage issue_{0, 1};
    /// When the instructions that follow the latest branch and its delay slot arrive.
    Cycle redirected_ = 1;
    Stall stall_;
};

}  // namespace pmusim
