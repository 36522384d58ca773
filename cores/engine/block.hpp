#pragma once

#include <vector>

#include "cores/instruction/op.hpp"
#include "cores/memory/fetch_fast_path.hpp"
#include "cores/profile/function_map.hpp"
#include "cores/timing/branch_predictor.hpp"
#include "cores/timing/outcome.hpp"

namespace pmusim {

/// A Block is a basic block: instructions that run one after the other, up to a branch, the end of a page or
/// the end of a known function. The fields that every run needs come first, so that they share the host's
/// cache lines.
struct alignas(64) Block {
    /// This bound on cycles is larger than any slice, so a block that has it is always stepped.
    static constexpr i64 must_step = bit(62);
    /// Fast-forward waits for at least this many runs of a loop, in which the pipeline and the branch history
    /// can settle.
    static constexpr u64 least_backoff = 24;

    /// A Link chains this block to the one that follows it. While BlockRunner's epoch equals `epoch`, that
    /// block is mapped, its fetches hit, and the predictor has its address.
    struct Link {
        Block* to = nullptr;
        u64 epoch = 0;
    };

    /// This equals `most_cycles` once the unchecked ops have been made. Until then it keeps the block off the
    /// fast path.
    i64 most_unchecked_cycles = must_step;
    /// Fast-forward next analyses the loop that this block closes after this many runs.
    u64 runs_until_analysis = 0;
    Location end;
    /// Only these path bits bear on timing or events.
    u64 path_mask = 0;
    /// An id is never 0. Unlike the block's address in the host, it is never used for another block.
    u32 id = 0;
    // BlockRunner fills in the next three fields, `unchecked_ops` and `checked_ops` when it first needs them.
    BranchPredictor::Index predictor_index;
    const Op* first_unchecked_op = nullptr;
    /// The first link is for a branch that is not taken, and the second for one that is. An indirect branch
    /// that is taken has no link.
    std::array<Link, 2> links;

    FetchFastPath::Check fetch;
    Location start;
    BranchSite branch;

    /// If its fetches hit, the block takes at most this many cycles beyond the pipeline's backlog. The value
    /// is `must_step` if the block cannot be run whole.
    i64 most_cycles = 0;
    /// This is the same bound for a run in which the data accesses hit too.
    i64 most_hit_cycles = 0;
    FunctionId function = 0;
    std::vector<Op> unchecked_ops;
    std::vector<Op> checked_ops;
    /// These are the ops as decoded, which Stepper runs.
    std::vector<Op> ops;
    std::vector<Instruction> instructions;
    bool ends_function = false;
    /// A debugger follows the block, so Stepper leaves it after its first group.
    bool is_debugged = false;
    /// These are the pages of the first and the last byte. They differ only for a lone instruction that
    /// straddles two pages.
    std::array<u64, 2> physical_pages{};
    /// If all of its accesses hit, the block causes at most these events. The `time_events` are not included.
    SmallEventCounts most_hit_events;
    /// Fast-forward waits for this many runs between analyses. The number doubles after each analysis that
    /// does not pay.
    u64 backoff = least_backoff;

    unsigned size() const { return end.pc - start.pc; }
    /// Returns the index after the group that begins at `first`. A group is an instruction, or a branch with
    /// its delay slot.
    unsigned end_of_group(unsigned first) const {
        return first + (first + 1 < instructions.size() && instructions[first + 1].in_delay_slot ? 2 : 1);
    }
    unsigned start_of_group(unsigned member) const {
        return member - (instructions[member].in_delay_slot ? 1 : 0);
    }
    Location location_of(unsigned index) const {
        return index < instructions.size() ? instructions[index].location : end;
    }
};

}  // namespace pmusim
