// The part of the engine that jumps over the iterations of steady loops.

#include "cores/engine/engine.hpp"

namespace pmusim {
namespace {

/// A jump over fewer instructions than this saves less than its analysis costs.
constexpr u64 worthwhile_instructions = 500;
constexpr u64 most_patience = 1 << 17;

}  // namespace

void Engine::fast_forward(Block& head) {
    if (settings_.kind != EngineKind::automatic) {
        head.runs_until_analysis = never;
        return;
    }
    if (&head == loop_.head &&
        instructions_since_proof() / loop_.events[Event::instructions] < loop_.iterations) {
        revisit_loop();
        return;
    }
    const Observation observation = observe_iteration(head);
    const u64 proved = observation == Observation::steady ? proof_.prove(cpu_) : 0;
    if (proved > 0) {
        loop_.head = &head;
        loop_.instructions = totals_.at(cpu_.level)[Event::instructions];
        loop_.iterations = proved;
        skip_iterations(proved);
    }

    // A loop that paid is soon proved again, and one that did not is left alone for ever longer.
    if (u128{proved} * loop_.events[Event::instructions] >= worthwhile_instructions) {
        head.patience = Block::least_patience;
    } else if (observation != Observation::cut_short) {
        head.patience = std::min(2 * head.patience, most_patience);
        loop_.head = nullptr;
    }
    head.runs_until_analysis = head.patience;
}

// Steps until the pipeline and the predictor are as they were, at the same place, with no cache or TLB
// changed. That may take several turns of the loop, which then count as one iteration.
Engine::Observation Engine::observe_iteration(Block& head) {
    loop_.head = nullptr;
    loop_.pipeline = memo_.state();
    loop_.predictor = predictor_.fingerprint();
    loop_.memory_changes = memory_.changes();
    loop_.parts.clear();
    const auto is_undisturbed = [&] {
        return trace_.is_usable() && !blocks_.has_stale_blocks() &&
               memory_.changes() == loop_.memory_changes &&
               predictor_.fingerprint().table_changes == loop_.predictor.table_changes;
    };
    const auto has_come_round = [&] { return cpu_.location == head.start && timing_is_as_proved(); };

    trace_.begin(cpu_, blocks_.instruction_set()->byte_order());
    cpu_.memory.set_observer(&trace_);
    tracing_ = true;
    bool synchronises = false;
    do {
        if (Block* block = next_block()) {
            synchronises = block->most_cycles == Block::must_step;
            if (block->is_debugged) {
                break;
            }
            step_block(*block);
        }
    } while (!slice_.is_over() && is_undisturbed() && !has_come_round());
    tracing_ = false;
    cpu_.memory.set_observer(nullptr);
    loop_.events = {};
    for (const Tally& part : loop_.parts) {
        part.add_to(loop_.events, 1);
    }

    // An iteration that ends at the depth at which it began leaves the same calls behind every time.
    const CallStack* calls = probe_.calls;
    const bool moves_stack = calls != nullptr && has_come_round() &&
                             calls->stack_pointer(cpu_) != calls->stack_pointer(trace_.initial());
    if (synchronises || moves_stack || !is_undisturbed()) {
        return Observation::unsteady;
    }
    return slice_.is_over() ? Observation::cut_short : Observation::steady;
}

bool Engine::timing_is_as_proved() {
    return memory_.changes() == loop_.memory_changes && predictor_.fingerprint() == loop_.predictor &&
           memo_.state() == loop_.pipeline;
}

u64 Engine::instructions_since_proof() {
    return totals_.at(cpu_.level)[Event::instructions] - loop_.instructions;
}

// A proof outlives the slice, and an interrupt too. The instructions since then suggest an iteration; if
// every value that the loop takes over is as the proof says for that one, it does not matter what else ran.
void Engine::revisit_loop() {
    Block& head = *loop_.head;
    const u64 instructions = instructions_since_proof();
    const u64 done = instructions / loop_.events[Event::instructions];
    const bool is_in_phase = instructions % loop_.events[Event::instructions] == 0;
    const bool is_outdated = memory_.changes() != loop_.memory_changes ||
                             predictor_.fingerprint().table_changes != loop_.predictor.table_changes ||
                             (is_in_phase && !proof_.foresaw(done, cpu_));
    head.runs_until_analysis = head.patience;
    if (!is_outdated && is_in_phase && timing_is_as_proved()) {
        skip_iterations(loop_.iterations - done);
    } else if (is_outdated || ++loop_.failed_visits > Block::least_patience) {
        loop_.head = nullptr;
    } else {
        head.runs_until_analysis = 1;
    }
}

// The last iteration is run, so that it sets the values that the proof does not follow.
void Engine::skip_iterations(u64 proved) {
    loop_.failed_visits = 0;
    const u64 possible = std::min(proved, slice_.repeats_outlasted(loop_.events, cpu_.level));
    if (possible <= 1) {
        return;
    }
    const u64 skipped = possible - 1;
    proof_.skip(skipped, cpu_);
    for (const Tally& part : loop_.parts) {
        account(part, skipped);
    }
    slice_.look_back(false);
    fast_forwarded_instructions_ += loop_.events[Event::instructions] * skipped;
}

}  // namespace pmusim
