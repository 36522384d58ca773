#include "cores/engine/debug_stepper.hpp"

namespace pmusim {

void DebugStepper::attach(CoreDebugger& debugger) {
    debugger_ = &debugger;
    blocks_.set_debugger(debugger);
    cpu_.memory.set_observer(debugger.access_observer());
}

bool DebugStepper::step() {
    Block* block = stepper_.current_block();
    if (block == nullptr || !block->is_debugged) {
        return block == nullptr;
    }
    // Such an instruction runs in the next slice, and the debugger must hear of it only then.
    if (block->instructions[block->end_of_group(0) - 1].synchronises && !slice_.is_synchronised()) {
        slice_.end();
        return true;
    }

    CoreDebugger::Verdict verdict = debugger_->before_instruction();
    if (verdict == CoreDebugger::Verdict::go_on) {
        const u64 instructions = totals_.sum(set_of(Event::instructions));
        stepper_.step_block(*block);
        if (!slice_.has_trap() && totals_.sum(set_of(Event::instructions)) != instructions) {
            verdict = debugger_->after_instruction();
        }
    }
    if (verdict == CoreDebugger::Verdict::interrupt) {
        slice_.end_with({.kind = TrapKind::interrupt});
    }
    return true;
}

}  // namespace pmusim
