#include "cores/engine/stepper.hpp"

#include <utility>

#include "cores/isa/block_builder.hpp"

namespace pmusim {

// Decoding a new block at every address where an interrupt has come would cost more than these few steps.
bool Stepper::resume_block() {
    const auto [block, index] = std::exchange(resume_at_, {});
    if (block == nullptr || block->instructions[index].location != cpu_.location ||
        !blocks_.is_mapped(*block)) {
        return false;
    }
    step_block(*block, index);
    return true;
}

void Stepper::step_block(Block& block, unsigned first, unsigned fetched) {
    cpu_.memory.set_stepping(true);
    const unsigned count = block.is_debugged ? block.end_of_group(first) : block.instructions.size();
    while (first < count && !slice_.is_over() && !blocks_.has_stale_blocks()) {
        const unsigned end = block.end_of_group(first);
        if (block.instructions[end - 1].synchronises) {
            slice_.end();
            if (!slice_.is_synchronised()) {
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
        resume_at_ = {&block, first};
    }
    cpu_.memory.outcomes().clear();
    record_events(block);
}

void Stepper::finish_block(const BlockRunner::Unfinished& unfinished) {
    Block& block = *unfinished.block;
    if (unfinished.done < block.instructions.size()) {
        cpu_.location = block.instructions[unfinished.done].location;
    }
    for (unsigned first = 0; first < unfinished.done; first = block.end_of_group(first)) {
        time_group(block, first, block.end_of_group(first));
    }
    if (unfinished.fault) {
        slice_.end_with(*unfinished.fault);
    }
    step_block(block, unfinished.done, unfinished.fetched);
}

bool Stepper::execute_group(const Block& block, unsigned first, unsigned end, unsigned fetched) {
    cpu_.location = block.location_of(end);
    cpu_.path_bits = 0;
    try {
        for (unsigned index = first; index < end; ++index) {
            const Instruction& instruction = block.instructions[index];
            if (index >= fetched && !block.fetch.hits()) {
                cpu_.memory.outcomes().note_fetch(index,
                                                  memory_.fetch(instruction.location.pc, instruction.size));
            }
            execute_instruction(block, index);
        }
        return true;
    } catch (const Fault& fault) {
        cpu_.location = block.instructions[first].location;
        cpu_.pending_trap.reset();
        slice_.end_with(fault.trap);
        return false;
    }
}

void Stepper::execute_instruction(const Block& block, unsigned index) {
    const Instruction& instruction = block.instructions[index];
    instruction_ops_.assign(block.ops.begin() + instruction.first_op, block.ops.begin() + instruction.end_op);
    instruction_ops_.push_back(BlockBuilder::end_of_ops());
    if (trace_ != nullptr) {
        trace_->before(instruction, cpu_);
    }
    instruction_ops_.front().run(cpu_, instruction_ops_.data());
    if (trace_ != nullptr) {
        trace_->after(test_bit(cpu_.path_bits, index));
    }
}

void Stepper::time_group(const Block& block, unsigned first, unsigned end) {
    const bool is_branch = block.instructions[first].branch.kind != Branch::Kind::none;
    if (is_branch) {
        cpu_.follow_branch(block);
    }
    const bool is_emulated = memo_.time_directly(block, first, end, cpu_, unrecorded_) > 0;
    const bool taken = is_branch && cpu_.branch_was_taken();
    last_stepped_ = {block.function, block.instructions[first].location.pc};
    slice_.check_unrecorded(unrecorded_, cpu_.level, taken);
    if (cpu_.pending_trap) {
        slice_.end_with(*std::exchange(cpu_.pending_trap, std::nullopt));
    } else if (is_emulated) {
        record_events(block);
        if (slice_.has_room_for(recorder_.emulation())) {
            recorder_.add_emulations(1);
            slice_.check_recorded(taken);
        } else {
            slice_.end_with({.kind = TrapKind::emulated_float});
        }
    }
}

void Stepper::record_events(const Block& block) {
    recorder_.add(cpu_.level, block.function, unrecorded_);
    if (trace_ != nullptr) {
        trace_->add_block_events(memo_.pack_events(block.function, unrecorded_));
    }
    // GCC would turn an assignment into `rep stos`, which is slow for so few bytes.
#pragma GCC unroll 128
    for (u32& count : unrecorded_.counts) {
        count = 0;
    }
    slice_.charge();
}

}  // namespace pmusim
