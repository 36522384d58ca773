#pragma once

#include "cores/engine/block_cache.hpp"
#include "cores/engine/timing_memo.hpp"

namespace pmusim {

/// BlockRunner is the simulator's inner loop. It runs whole blocks and times them with the memo. A block's
/// last op predicts its branch, looks up its timing and jumps to the first op of the next block.
///
/// It never looks at an alarm or a counter. Engine has turned all the limits of the slice into one number,
/// CycleLimits::cycles, such that any code which takes fewer cycles reaches none of them (see
/// Slice::safe_cycles()). These invariants guarantee that no alarm or overflow is passed inside a block:
///
/// 1. A block takes at most the pipeline's backlog plus Block::most_cycles if its fetches hit, and at most
///    the backlog plus Block::most_hit_cycles if its data accesses hit too. BlockCache::set_bounds() works
///    these out from the contract of Pipeline::backlog().
/// 2. Between blocks, cycles_left() is CycleLimits::cycles minus the cycles run so far minus the backlog.
///    apply() keeps it so, because Transition::cost is a block's cycles plus the growth of the backlog.
/// 3. A block runs from its unchecked ops only if its fetches are known to hit and cycles_left() is greater
///    than its most_cycles. By 1 and 2 it then ends below CycleLimits::cycles, even if every data access
///    misses. go_on() compares margin_ instead, which is never greater than cycles_left().
/// 4. Any other block runs from its checked ops, and only if it reaches no limit while everything hits.
///    choose_next() tests that with most_hit_cycles, and Slice::has_room_for() has tested the first block.
/// 5. The checked ops fetch each line as they come to it, and look for misses after each group that can have
///    one. slack_ starts as cycles_left() minus most_hit_cycles, and a group that missed takes a bound on its
///    extra cycles off it. If slack_ is then no longer positive, the block stops after that group. So of the
///    groups that have been executed, only the last can have reached a limit.
/// 6. A block that stops early is returned untimed, and Stepper::finish_block() times it group by group. A
///    limit is therefore always reached in Stepper, which knows the exact instruction.
/// 7. BlockRunner decodes nothing, so the bounds on events from which Engine made CycleLimits cover every
///    block that it can reach. It never enters a block that is marked Block::must_step.
///
/// The turn is not such a limit. It ends only at a taken branch, which is the end of a block. margin_ is
/// never greater than what is left of the turn either, so go_on() defers to choose_next() whenever the turn
/// may be over.
class BlockRunner : public Cpu {
public:
    /// These limits are in cycles, counted from the start of run().
    struct CycleLimits {
        /// Code that takes fewer cycles than this reaches no limit of the slice, whatever misses it meets.
        u64 cycles = 0;
        /// Code may take this many more cycles for as long as every access hits. If this is not 0, `cycles`
        /// is 0, so the first miss ends the run.
        u64 while_hitting = 0;
        /// After this many cycles, a taken branch ends the run.
        u64 turn = 0;
    };

    /// This describes a block of which only the first `done` instructions have been executed. None of them
    /// has been timed.
    struct Unfinished {
        Block* block = nullptr;
        unsigned done = 0;
        /// This many instructions have been fetched.
        unsigned fetched = 0;
        /// This is set if the next group faulted.
        std::optional<Trap> fault;
    };

    BlockRunner(MemorySystem& memory_system, SystemRegisters& registers, BranchPredictor& predictor,
                TimingMemo& memo, BlockCache& blocks, Instrumentation& instrumentation);

    /// Runs from `first` until the turn ends, or a block does not fit, has not been decoded or is due for
    /// analysis. The slice must have room for `first` if its accesses hit. The caller collects the events
    /// from the memo.
    std::optional<Unfinished> run(Block& first, const CycleLimits& limits);

    /// Updates the predictor and the call stack after the branch that ends the block, whether or not it was
    /// taken.
    void follow_branch(const Block& block);

private:
    /// The compiler need not turn a tail call into a jump, so the host's stack is unwound after this many
    /// blocks.
    static constexpr unsigned longest_chain = TimingMemo::spare_transitions;

    template <Branch::Kind Kind, bool Conditional, bool Immediate>
    static void finish(Cpu& cpu, const Op* op);
    template <Branch::Kind Kind, bool Conditional, bool Immediate>
    static void finish_unlinked(Cpu& cpu, const Op* op);
    template <Branch::Kind Kind>
    static OpHandler finisher_of(const BranchSite& branch);
    Op last_op(Block& block) const;
    static void fetch(Cpu& cpu, const Op* op);
    static void check_for_misses(Cpu& cpu, const Op* op);

    void finish_slowly();
    void time_slowly();
    void follow_call_or_return(const Block& block);
    template <Branch::Kind Kind, bool Conditional>
    void predict_and_time(const Block& block, bool taken, Block& next);
    /// Returns the next block if it is in the look-up cache and its fetches hit, and null otherwise.
    Block* cached_successor() const;
    /// Accounts for the block that has just run. Returns false if the chain of blocks has reached its
    /// longest.
    bool apply(const Transition& transition);
    void go_on(Block& next);
    void choose_next();
    void enter_slowly(Block& block);
    void enter(Block& block, const Op* first);
    i64 cycles_left() const { return margin_ + beyond_margin_; }

    u64 miss_cycles_of_group(unsigned last) const;
    void make_unchecked_ops(Block& block) const;
    void make_checked_ops(Block& block) const;
    Unfinished abandon(const Op& failed) const;

    Block* block_ = nullptr;
    PipelineState state_ = 0;
    std::size_t chain_left_ = 0;
    /// The epoch changes whenever a block's link may have ceased to hold.
    u64 epoch_ = 0;
    /// This is what is left of CycleLimits::cycles or of the turn, whichever is less, minus the backlog.
    i64 margin_ = 0;
    BranchPredictor& predictor_;
    TimingMemo& memo_;
    BlockCache& blocks_;
    Instrumentation& instrumentation_;
    MemorySystem& memory_system_;

    // These two say by how much CycleLimits::cycles and the turn exceed the lesser of them.
    i64 beyond_margin_ = 0;
    i64 turn_beyond_margin_ = 0;
    i64 while_hitting_ = 0;
    /// Misses must add fewer cycles than this to the block whose checked ops are running.
    i64 slack_ = 0;
    u64 outcomes_checked_ = 0;
    std::optional<Unfinished> unfinished_;
};

}  // namespace pmusim
