#pragma once

#include <vector>

#include "cores/instruction/op.hpp"
#include "cores/memory/quiet_code.hpp"
#include "cores/profile/function_map.hpp"
#include "cores/timing/branch_predictor.hpp"
#include "cores/timing/outcome.hpp"

namespace pmusim {

/// Instructions that run one after the other, up to a branch or the end of a page or of a known function. The
/// fields that every run needs come first.
struct alignas(64) Block {
    static constexpr i64 must_step = bit(62);
    /// Runs of a loop in which the pipeline and the branch history have time to settle.
    static constexpr u64 least_patience = 24;

    /// The block that follows this one. Within the epoch it is mapped and fetches quietly, and the predictor
    /// has its address.
    struct Link {
        Block* to = nullptr;
        u64 epoch = 0;
    };

    /// It is `most_cycles` once there are quick ops.
    i64 most_quick_cycles = must_step;
    /// Runs left until fast-forward next looks at the loop that this block closes.
    u64 runs_until_analysis = 0;
    Location end;
    /// The path bits that bear on timing or events.
    u64 path_mask = 0;
    /// Never used again, unlike the block's address, and never 0.
    u32 id = 0;
    /// These three, and the two lists of ops below, are filled in by BlockRunner when it first needs them.
    BranchPredictor::Index predictor_index;
    const Op* first_quick_op = nullptr;
    /// By whether its branch is taken. An indirect branch has no link.
    std::array<Link, 2> links;

    QuietCode::Question fetch;
    Location start;
    BranchSite branch;

    /// Beyond the pipeline's backlog, if its fetches hit; `must_step` if it cannot be run whole.
    i64 most_cycles = 0;
    /// Likewise, if its data accesses hit too.
    i64 most_hit_cycles = 0;
    FunctionId function = 0;
    std::vector<Op> quick_ops;
    std::vector<Op> checked_ops;
    /// As decoded, for stepping.
    std::vector<Op> ops;
    std::vector<Instruction> instructions;
    bool ends_function = false;
    /// A debugger follows it, so it is left after its first group.
    bool is_debugged = false;
    /// The pages of its first and last byte, which differ only for a lone instruction that straddles them.
    std::array<u64, 2> physical_pages{};
    /// If all of its accesses hit.
    SmallEventCounts most_hit_events;
    /// How long to wait after the next analysis that does not pay.
    u64 patience = least_patience;

    unsigned size() const { return end.pc - start.pc; }
    /// A group is an instruction, or a branch with its delay slot.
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
