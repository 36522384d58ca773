// The part of the engine that shows a debugger the instructions which it follows.

#include <utility>

#include "cores/engine/core_debugger.hpp"
#include "cores/engine/engine.hpp"

namespace pmusim {

// A block may be running, so the blocks are dropped later.
void Engine::set_debugger(CoreDebugger& debugger) {
    debugger_ = &debugger;
    debugger_has_changed_ = true;
}

void Engine::mark_if_debugged(Block& block) const {
    if (!block.is_debugged && debugger_->follows(block.start.pc, block.end.pc)) {
        block.is_debugged = true;
        block.most_cycles = block.most_hit_cycles = Block::must_step;
        block.runs_until_analysis = never;
    }
}

bool Engine::step_for_debugger() {
    if (std::exchange(debugger_has_changed_, false)) {
        forget();
        cpu_.memory.set_observer(debugger_->access_observer());
    }
    Block* block = next_block();
    if (block == nullptr || !block->is_debugged) {
        return block == nullptr;
    }
    if (block->instructions[block->end_of_group(0) - 1].synchronises && !slice_.is_fresh()) {
        slice_.end();
        return true;
    }

    CoreDebugger::Verdict verdict = debugger_->before_instruction();
    if (verdict == CoreDebugger::Verdict::go_on) {
        const u64 instructions = totals_.sum(set_of(Event::instructions));
        step_block(*block);
        if (!trap_ && totals_.sum(set_of(Event::instructions)) != instructions) {
            verdict = debugger_->after_instruction();
        }
    }
    if (verdict == CoreDebugger::Verdict::interrupt) {
        stop({.kind = TrapKind::interrupt});
    }
    return true;
}

}  // namespace pmusim
