#pragma once

#include "cores/engine/block_cache.hpp"
#include "cores/engine/timing_memo.hpp"

namespace pmusim {

/// The simulator's inner loop. It runs whole blocks, times them by the memo, and checks nothing but cycles.
///
/// A block's last op predicts its branch, looks up its timing and jumps to the first op of the next block.
/// That needs the block to fetch quietly, with time left for every access to miss. Otherwise it runs from its
/// careful ops, which fetch each line as they come to it, and stop after a miss if time is short.
class BlockRunner : public Cpu {
public:
    /// The cycles, from the pipeline's present, that the blocks must stay below.
    struct Room {
        /// Whatever their accesses meet.
        u64 cycles = 0;
        /// Further ones, which are there only as long as every access hits.
        u64 while_hitting = 0;
        /// After these, a taken branch ends the run.
        u64 turn = 0;
    };

    /// A block of which only the first `done` instructions have run. None of them has been timed.
    struct Unfinished {
        Block* block = nullptr;
        unsigned done = 0;
        /// How many have been fetched.
        unsigned fetched = 0;
        /// That of the next instruction.
        std::optional<Trap> fault;
    };

    BlockRunner(MemorySystem& memory_system, SystemRegisters& registers, BranchPredictor& predictor,
                TimingMemo& memo, BlockCache& blocks, Instrumentation& probe);

    /// Runs from `first`, which is taken to fit if its accesses hit, until a block does not fit, has not been
    /// decoded or is due for analysis. The memo holds the runs.
    std::optional<Unfinished> run(Block& first, const Room& room);

    /// After the branch that ends the block, taken or not.
    void follow_branch(const Block& block);

private:
    /// The compiler need not turn a call into a jump, so the stack is unwound after this many blocks.
    static constexpr unsigned longest_chain = TimingMemo::longest_unchecked;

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
    /// The next block, if it is at hand and fetches quietly.
    Block* quiet_successor() const;
    /// False at the end of a chain.
    bool apply(const Transition& transition);
    void go_on(Block& next);
    void choose_next();
    void enter_slowly(Block& block);
    void enter(Block& block, const Op* first);
    /// Of Room::cycles, less the backlog.
    i64 cycles_left() const { return margin_ + beyond_margin_; }

    u64 miss_cycles_of_group(unsigned last) const;
    void make_quick_ops(Block& block) const;
    void make_careful_ops(Block& block) const;
    Unfinished abandon(const Op& failed) const;

    Block* block_ = nullptr;
    PipelineState state_ = 0;
    std::size_t chain_left_ = 0;
    /// Changes whenever a block's link may have ceased to hold.
    u64 epoch_ = 0;
    /// What is left of the room or of the turn, whichever is less, beyond the backlog.
    i64 margin_ = 0;
    BranchPredictor& predictor_;
    TimingMemo& memo_;
    BlockCache& blocks_;
    Instrumentation& probe_;
    MemorySystem& system_;

    /// By how much the room and the turn outlast the margin.
    i64 beyond_margin_ = 0;
    i64 turn_beyond_margin_ = 0;
    i64 while_hitting_ = 0;
    /// The cycles that misses may yet add to the block whose careful ops are running.
    i64 slack_ = 0;
    u64 outcomes_checked_ = 0;
    std::optional<Unfinished> unfinished_;
};

}  // namespace pmusim
