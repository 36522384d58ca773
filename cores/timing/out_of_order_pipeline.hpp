#pragma once

#include <vector>

#include "cores/timing/pipeline.hpp"

namespace pmusim {

/// Dispatches and completes `width` instructions a cycle, in order. In between, each starts when its sources
/// and its pipe are ready, within a window of instructions. Misses overlap as far as the fill buffers allow.
class OutOfOrderPipeline final : public Pipeline {
public:
    OutOfOrderPipeline(const CoreTiming& timing, const SharedMemoryTiming& shared);

    void advance(const Instruction& instruction, const Outcome& outcome, EventTally& tally) override;
    void drain() override;
    void save(Snapshot& snapshot) const override;
    void restore(const Snapshot& snapshot) override;
    u32 backlog() const override;
    u32 most_cycles(const Instruction& instruction) const override;

private:
    using Cycle = u64;

    /// A stage that passes `width` instructions a cycle.
    struct Stage {
        Cycle cycle = 0;
        u32 used = 0;

        void wait_until(Cycle time);
        Cycle pass(u32 width);
    };

    /// Cycles that an instruction lost, by cause.
    struct Delays {
        Cycle translation = 0;
        Cycle memory = 0;
    };

    Cycle dispatch(const Instruction& instruction, const Outcome& outcome);
    Cycle sources_ready(const Instruction& instruction) const;
    /// The cycles that the data access adds to the instruction's latency.
    Cycle access_memory(const MemoryUse& memory, const AccessOutcome& access, Cycle start, Delays& delays);
    Cycle fill_lines(const AccessOutcome& access, Cycle start);
    void complete(const Instruction& instruction, const Outcome& outcome, Cycle done, Delays delays,
                  EventTally& tally);

    u32 translation_cycles(const AccessOutcome& access) const;
    u32 fill_cycles(const AccessOutcome& access) const;
    u32 extra_beats(const MemoryUse& memory, const AccessOutcome& access) const;

    CoreTiming timing_;
    SharedMemoryTiming shared_;

    Stage dispatch_;
    Stage completion_;
    std::array<Cycle, pipe_names.size()> pipe_free_{};
    /// These two are kept sorted.
    std::vector<Cycle> fill_buffer_free_;
    std::vector<Cycle> store_buffer_free_;
    /// A ring of the completion times of the latest instructions.
    std::vector<Cycle> window_;
    u32 oldest_ = 0;
    /// When each slot's value is ready; it is so already for those outside `awaited_`.
    std::array<Cycle, slot::count> ready_{};
    SlotSet awaited_;
};

}  // namespace pmusim
