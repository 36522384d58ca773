#include "cores/engine/block_runner.hpp"

#include <algorithm>
#include <utility>

namespace pmusim {
namespace {

/// Marks a condition as rare. Unlike [[unlikely]], it can mark each part of a compound condition.
[[gnu::always_inline]] inline bool rarely(bool condition) {
    return __builtin_expect_with_probability(condition ? 1 : 0, 0, 0.999) != 0;
}

}  // namespace

BlockRunner::BlockRunner(MemorySystem& memory_system, SystemRegisters& registers, BranchPredictor& predictor,
                         TimingMemo& memo, BlockCache& blocks, Instrumentation& instrumentation)
    : Cpu(memory_system, registers),
      predictor_(predictor),
      memo_(memo),
      blocks_(blocks),
      instrumentation_(instrumentation),
      memory_system_(memory_system) {}

std::optional<BlockRunner::Unfinished> BlockRunner::run(Block& first, const CycleLimits& limits) {
    state_ = memo_.state();
    const u64 nearer = std::min(limits.cycles, limits.turn);
    margin_ = static_cast<i64>(nearer) - memo_.backlog_of(state_);
    beyond_margin_ = limits.cycles - nearer;
    turn_beyond_margin_ = limits.turn - nearer;
    while_hitting_ = limits.while_hitting;
    ++epoch_;
    memory.set_stepping(false);
    try {
        chain_left_ = longest_chain;
        enter_slowly(first);
        while (chain_left_ == 0 && !memo_.is_full()) {
            chain_left_ = longest_chain;
            choose_next();
        }
    } catch (const Fault& fault) {
        unfinished_ = abandon(*fault.op);
        unfinished_->fault = fault.trap;
    } catch (const NeedsStep& request) {
        unfinished_ = abandon(*request.op);
    }
    memo_.set_state(state_);
    return std::exchange(unfinished_, std::nullopt);
}

BlockRunner::Unfinished BlockRunner::abandon(const Op& failed) const {
    return {block_, block_->start_of_group(failed.instruction), failed.instruction + 1U};
}

[[gnu::always_inline]] inline void BlockRunner::enter(Block& block, const Op* first) {
    block_ = &block;
    location = block.end;
    path_bits = 0;
    first->run(*this, first);
}

[[gnu::always_inline]] inline Block* BlockRunner::cached_successor() const {
    Block& next = blocks_.guess(location);
    const bool is_elsewhere = ((next.start.pc ^ location.pc) | (next.start.mode ^ location.mode)) != 0;
    return rarely(is_elsewhere) || rarely(!next.fetch.hits()) ? nullptr : &next;
}

[[gnu::always_inline]] inline bool BlockRunner::apply(const Transition& transition) {
    state_ = transition.to;
    margin_ -= transition.cost;
    memo_.note_run(transition.events);
    return !rarely(--chain_left_ == 0);
}

[[gnu::always_inline]] inline void BlockRunner::go_on(Block& next) {
    if (rarely(margin_ <= next.most_unchecked_cycles) || rarely(next.runs_until_analysis == 0)) {
        choose_next();
    } else {
        --next.runs_until_analysis;
        enter(next, next.first_unchecked_op);
    }
}

template <Branch::Kind Kind, bool Conditional>
[[gnu::always_inline]] inline void BlockRunner::predict_and_time(const Block& block, bool taken,
                                                                 Block& next) {
    const BranchSite site{
        .return_address = block.branch.return_address, .kind = Kind, .conditional = Conditional};
    const u64 path = (path_bits & block.path_mask) |
                     path::mispredicted *
                         predictor_.mispredicts_otherwise(site, block.predictor_index, taken, location.pc);
    path_bits = path;
    const Transition* known = rarely(!memory.outcomes().empty()) ? nullptr : memo_.find(block, state_, path);
    if (rarely(known == nullptr)) {
        time_slowly();
    } else if (apply(*known)) {
        go_on(next);
    }
}

// finish() and finish_unlinked() do what finish_slowly() does, for the usual cases. They make only tail
// calls, so they need to save few of the host's registers.
template <Branch::Kind Kind, bool Conditional, bool Immediate>
[[gnu::flatten]] void BlockRunner::finish(Cpu& cpu, const Op* op) {
    auto& runner = static_cast<BlockRunner&>(cpu);
    const Block& block = *runner.block_;
    const auto follow_link = [&](bool taken) {
        const Block::Link& link = block.links[taken ? 1 : 0];
        if (rarely(link.epoch != runner.epoch_)) {
            finish_unlinked<Kind, Conditional, Immediate>(cpu, op);
        } else {
            runner.predict_and_time<Kind, Conditional>(block, taken, *link.to);
        }
    };
    if (Kind == Branch::Kind::none || (Conditional && !runner.branch_was_taken())) {
        follow_link(false);
    } else if (Immediate) {
        follow_link(true);
    } else {
        finish_unlinked<Kind, Conditional, Immediate>(cpu, op);
    }
}

template <Branch::Kind Kind, bool Conditional, bool Immediate>
[[gnu::noinline, gnu::flatten]] void BlockRunner::finish_unlinked(Cpu& cpu, const Op* /*op*/) {
    auto& runner = static_cast<BlockRunner&>(cpu);
    Block& block = *runner.block_;
    const bool taken = Conditional ? runner.branch_was_taken() : Kind != Branch::Kind::none;
    const bool may_change_calls = taken && (Kind != Branch::Kind::jump || !Immediate);
    const bool needs_target = taken && Kind != Branch::Kind::function_return;
    Block* const next = runner.cached_successor();
    if (rarely(next == nullptr) || (may_change_calls && rarely(runner.instrumentation_.calls != nullptr)) ||
        (needs_target &&
         rarely(!runner.predictor_.has_target(block.predictor_index, block.branch.pc, runner.location.pc)))) {
        runner.finish_slowly();
        return;
    }
    if (Immediate || !taken) {
        block.links[taken ? 1 : 0] = {next, runner.epoch_};
    }
    runner.predict_and_time<Kind, Conditional>(block, taken, *next);
}

[[gnu::noinline]] void BlockRunner::finish_slowly() {
    const Block& block = *block_;
    path_bits &= block.path_mask;
    if (block.branch.kind != Branch::Kind::none) {
        const bool learns = branch_was_taken() && block.branch.kind != Branch::Kind::function_return;
        epoch_ += learns && !predictor_.has_site(block.predictor_index, block.branch.pc) ? 1 : 0;
        follow_branch(block);
    }
    time_slowly();
}

[[gnu::noinline]] void BlockRunner::time_slowly() {
    const Transition& transition = memo_.find_or_compute(*block_, state_, *this);
    memory.outcomes().clear();
    if (!apply(transition)) {
        return;
    }
    if (Block* next = cached_successor()) {
        go_on(*next);
    } else {
        choose_next();
    }
}

[[gnu::noinline]] void BlockRunner::choose_next() {
    if (branch_was_taken() && margin_ + turn_beyond_margin_ + memo_.backlog_of(state_) <= 0) {
        return;
    }
    Block* next = blocks_.find(location);
    if (next != nullptr && next->runs_until_analysis != 0 &&
        cycles_left() + while_hitting_ > next->most_hit_cycles) {
        enter_slowly(*next);
    }
}

void BlockRunner::enter_slowly(Block& block) {
    --block.runs_until_analysis;
    if (cycles_left() > block.most_cycles && block.fetch.hits()) {
        if (block.unchecked_ops.empty()) {
            make_unchecked_ops(block);
        }
        enter(block, block.first_unchecked_op);
        return;
    }
    if (block.checked_ops.empty()) {
        make_checked_ops(block);
    }
    slack_ = cycles_left() - block.most_hit_cycles;
    outcomes_checked_ = 0;
    enter(block, block.checked_ops.data());
}

void BlockRunner::follow_branch(const Block& block) {
    if (predictor_.mispredicts(block.branch, branch_was_taken(), location.pc)) {
        path_bits |= path::mispredicted;
    }
    follow_call_or_return(block);
}

void BlockRunner::follow_call_or_return(const Block& block) {
    if (instrumentation_.calls == nullptr || !branch_was_taken()) {
        return;
    }
    const BranchSite& branch = block.branch;
    if (branch.kind == Branch::Kind::call) {
        // What follows a function's last call is another function, which a profiler would take for the
        // caller.
        instrumentation_.calls->called(*this, block.ends_function ? branch.pc : branch.return_address);
    } else if (branch.kind == Branch::Kind::function_return) {
        instrumentation_.calls->returned(*this);
    } else if (!branch.immediate) {
        instrumentation_.calls->jumped_to_register(*this);
    }
}

/// This op fetches an instruction, whose address is `imm` and whose size is `option`.
void BlockRunner::fetch(Cpu& cpu, const Op* op) {
    auto& runner = static_cast<BlockRunner&>(cpu);
    if (!runner.block_->fetch.hits()) {
        runner.memory.outcomes().note_fetch(op->instruction,
                                            runner.memory_system_.fetch(op->imm, op->option));
        ++runner.epoch_;
    }
    op[1].run(cpu, op + 1);
}

/// This op follows a group whose misses can add up to `imm` cycles. It stops the block if the misses that the
/// group met may have ended the slice.
void BlockRunner::check_for_misses(Cpu& cpu, const Op* op) {
    auto& runner = static_cast<BlockRunner&>(cpu);
    const u64 outcomes = runner.memory.outcomes().places();
    if (std::exchange(runner.outcomes_checked_, outcomes) != outcomes) {
        const auto most = static_cast<i64>(op->imm);
        runner.slack_ -= most < runner.slack_ ? most : runner.miss_cycles_of_group(op->instruction);
        if (runner.slack_ <= 0) {
            runner.unfinished_ = {runner.block_, op->instruction + 1U, op->instruction + 1U};
            return;
        }
    }
    op[1].run(cpu, op + 1);
}

u64 BlockRunner::miss_cycles_of_group(unsigned last) const {
    u64 cycles = 0;
    for (unsigned index = block_->start_of_group(last); index <= last; ++index) {
        const Outcome outcome{.fetch = memory.outcomes().fetch(index), .data = memory.outcomes().data(index)};
        cycles += blocks_.most_miss_cycles(block_->instructions[index], outcome);
    }
    return cycles;
}

template <Branch::Kind Kind>
OpHandler BlockRunner::finisher_of(const BranchSite& branch) {
    if (branch.conditional) {
        return branch.immediate ? &finish<Kind, true, true> : &finish<Kind, true, false>;
    }
    const bool has_link = branch.immediate || Kind == Branch::Kind::none;
    return has_link ? &finish<Kind, false, true> : &finish_unlinked<Kind, false, false>;
}

Op BlockRunner::last_op(Block& block) const {
    using enum Branch::Kind;
    constexpr std::array by_kind = {&finisher_of<none>, &finisher_of<jump>, &finisher_of<call>,
                                    &finisher_of<function_return>};
    block.predictor_index = predictor_.index_of(block.branch);
    return {{}, by_kind[static_cast<std::size_t>(block.branch.kind)](block.branch)};
}

void BlockRunner::make_unchecked_ops(Block& block) const {
    block.unchecked_ops = block.ops;
    block.unchecked_ops.back() = last_op(block);
    block.first_unchecked_op = block.unchecked_ops.data();
    block.most_unchecked_cycles = block.most_cycles;
}

// The added ops stand between instructions, so a guard that fails and skips to the next instruction reaches
// them too.
void BlockRunner::make_checked_ops(Block& block) const {
    std::vector<Op>& ops = block.checked_ops;
    u64 fetched_line = never;
    u64 most_miss_cycles = 0;
    bool may_miss = false;
    const auto count = static_cast<u8>(block.instructions.size());
    for (u8 index = 0; index < count; ++index) {
        const Instruction& instruction = block.instructions[index];
        const u64 last_line = memory_system_.code_line_of(instruction.location.pc + instruction.size - 1);
        if (std::exchange(fetched_line, last_line) != last_line) {
            ops.push_back({{.option = instruction.size, .imm = instruction.location.pc}, &fetch, index});
            may_miss = true;
        }
        ops.insert(ops.end(), block.ops.begin() + instruction.first_op,
                   block.ops.begin() + instruction.end_op);
        may_miss =
            may_miss || instruction.memory.kind != MemoryUse::Kind::none || instruction.memory.preloads;
        most_miss_cycles += may_miss ? blocks_.most_miss_cycles(instruction) : 0;
        if (may_miss && block.end_of_group(index) == index + 1U) {
            ops.push_back({{.imm = std::exchange(most_miss_cycles, 0)}, &check_for_misses, index});
            may_miss = false;
        }
    }
    ops.push_back(last_op(block));
    ops.shrink_to_fit();
}

}  // namespace pmusim
