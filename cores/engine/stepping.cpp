// The part of the engine that runs one instruction at a time, and times each by the pipeline itself.

#include <utility>

#include "cores/engine/engine.hpp"
#include "cores/isa/block_builder.hpp"

namespace pmusim {

// A block of its own at every place where an interrupt has come would cost more than these few steps.
bool Engine::resume_block() {
    const auto [block, index] = std::exchange(left_off_, {});
    if (block == nullptr || block->instructions[index].location != cpu_.location ||
        !blocks_.is_mapped(*block)) {
        return false;
    }
    step_block(*block, index);
    return true;
}

void Engine::step_block(Block& block, unsigned first, unsigned fetched) {
    cpu_.memory.set_stepping(true);
    const unsigned count = block.is_debugged ? block.end_of_group(first) : block.instructions.size();
    while (first < count && !slice_.is_over() && !blocks_.has_stale_blocks()) {
        const unsigned end = block.end_of_group(first);
        if (block.instructions[end - 1].synchronises) {
            slice_.end();
            if (!slice_.is_fresh()) {
                break;
            }
        }
        if (!execute_group(block, first, end, fetched)) {
            break;
        }
        time_group(block, first, end);
        first = end;
    }
    if (first > 0 && first < count) {
        left_off_ = {&block, first};
    }
    cpu_.memory.outcomes().clear();
    account_steps(block);
}

bool Engine::execute_group(const Block& block, unsigned first, unsigned end, unsigned fetched) {
    cpu_.location = block.location_of(end);
    cpu_.path_bits = 0;
    try {
        for (unsigned index = first; index < end; ++index) {
            const Instruction& instruction = block.instructions[index];
            if (index >= fetched && !block.fetch.is_quiet()) {
                cpu_.memory.outcomes().note_fetch(index,
                                                  memory_.fetch(instruction.location.pc, instruction.size));
            }
            execute_alone(block, index);
        }
        return true;
    } catch (const Fault& fault) {
        cpu_.location = block.instructions[first].location;
        cpu_.pending_trap.reset();
        stop(fault.trap);
        return false;
    }
}

void Engine::execute_alone(const Block& block, unsigned index) {
    const Instruction& instruction = block.instructions[index];
    lone_ops_.assign(block.ops.begin() + instruction.first_op, block.ops.begin() + instruction.end_op);
    lone_ops_.push_back(BlockBuilder::end_of_ops());
    if (tracing_) {
        trace_.before(instruction, cpu_);
    }
    lone_ops_.front().run(cpu_, lone_ops_.data());
    if (tracing_) {
        trace_.after(test_bit(cpu_.path_bits, index));
    }
}

void Engine::time_group(const Block& block, unsigned first, unsigned end) {
    const bool is_branch = block.instructions[first].branch.kind != Branch::Kind::none;
    if (is_branch) {
        cpu_.follow_branch(block);
    }
    const bool is_emulated = memo_.time_directly(block, first, end, cpu_, steps_) > 0;
    const bool taken = is_branch && cpu_.branch_was_taken();
    last_stepped_ = {block.function, block.instructions[first].location.pc};
    slice_.look_ahead(steps_, cpu_.level, taken);
    if (cpu_.pending_trap) {
        stop(*std::exchange(cpu_.pending_trap, std::nullopt));
    } else if (is_emulated) {
        account_steps(block);
        if (slice_.outlasts(emulation_)) {
            account_emulations(1);
            slice_.look_back(taken);
        } else {
            stop({.kind = TrapKind::emulated_float});
        }
    }
}

void Engine::account_steps(const Block& block) {
    add_events(totals_.at(cpu_.level), steps_);
    probe_.counts.add(block.function, steps_);
    if (tracing_) {
        loop_.parts.push_back(memo_.tally_of(block.function, steps_));
    }
    steps_ = {};
    slice_.catch_up();
}

}  // namespace pmusim
