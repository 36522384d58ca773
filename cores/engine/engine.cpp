#include "cores/engine/engine.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace pmusim {
namespace {

/// Code that keeps missing the cache meets new pipeline states without end, and seldom meets one again. So
/// that the host's memory grows with the code and not with the run, a timing memo has a fixed size and is
/// emptied when it is full. If the decoded blocks take more than this, the memo is made as large as they are.
constexpr u64 usual_memo_bytes = 8 << 20;
/// The memos of this core and of later ones are half as large.
constexpr unsigned first_core_with_small_memo = 2;

}  // namespace

Engine::Engine(const EngineSettings& settings, SharedMemory& shared, SystemRegisters& system_registers)
    : settings_(settings),
      host_memory_(shared.host_memory()),
      memory_(settings.timing, shared, settings.seed, settings.core),
      pipeline_(make_pipeline(settings.timing, shared.timing())),
      predictor_(settings.timing.predictor),
      memo_(*pipeline_, settings_.timing, shared.timing().has_l2(), recorder_.emulation()),
      slice_(recorder_.totals()),
      blocks_(memory_, settings_.timing, make_pipeline(settings.timing, shared.timing()),
              recorder_.instrumentation(), recorder_.emulation()),
      cpu_(memory_, system_registers, predictor_, memo_, blocks_, recorder_.instrumentation()),
      stepper_(cpu_, memory_, blocks_, memo_, slice_, recorder_),
      debug_stepper_(cpu_, blocks_, slice_, stepper_, recorder_.totals()),
      fast_forward_(cpu_, memory_, predictor_, blocks_, memo_, slice_, stepper_, recorder_) {
    host_memory_.add(*this);
    memo_.clear(least_memo_bytes());
}

void Engine::set_instruction_set(const InstructionSet& instruction_set) {
    if (&instruction_set != blocks_.instruction_set()) {
        blocks_.set_instruction_set(instruction_set);
        evict();
    }
}

void Engine::set_emulation(const Emulation& emulation) {
    recorder_.set_emulation(emulation);
    evict();
}

u64 Engine::least_memo_bytes() const {
    return settings_.core < first_core_with_small_memo ? usual_memo_bytes : usual_memo_bytes / 2;
}

void Engine::evict() {
    memo_.clear(least_memo_bytes());
    blocks_.drop_all();
    stepper_.forget_block();
    fast_forward_.forget_proof();
}

[[gnu::always_inline]] inline void Engine::maintain_caches() {
    if (blocks_.has_stale_blocks()) {
        blocks_.drop_stale();
        stepper_.forget_block();
        fast_forward_.forget_proof();
    }
    if (memo_.is_full()) {
        memo_.clear(std::max(least_memo_bytes(), std::bit_ceil(blocks_.bytes())));
        fast_forward_.forget_proof();
    }
    if (const u64 bytes = Engine::evictable_bytes(); bytes != std::exchange(bytes_last_seen_, bytes)) {
        host_memory_.enforce();
    }
    if (changed_debugger_ != nullptr) {
        evict();
        debug_stepper_.attach(*std::exchange(changed_debugger_, nullptr));
    }
}

[[gnu::always_inline]] inline void Engine::run_from(Block& block) {
    if (block.runs_until_analysis != 0) {
        if (settings_.kind == EngineKind::step || !run_blocks(block)) {
            --block.runs_until_analysis;
            stepper_.step_block(block);
        }
    } else if (settings_.kind == EngineKind::automatic) {
        fast_forward_.analyse(block);
    } else {
        block.runs_until_analysis = never;
    }
}

std::optional<Trap> Engine::run(u64 cycles, const Budget& budget, u64 turn, bool is_synchronised) {
    slice_.begin(cycles, budget, turn, is_synchronised);
    return run_slice();
}

std::optional<Trap> Engine::run_next_turn(u64 turn, bool is_synchronised) {
    slice_.begin_turn(turn, is_synchronised);
    return run_slice();
}

std::optional<Trap> Engine::run_slice() {
    fast_forward_.begin_slice();
    while (!slice_.is_over()) {
        maintain_caches();
        if ((debug_stepper_.is_attached() && debug_stepper_.step()) || stepper_.resume_block()) {
            continue;
        }
        if (Block* block = stepper_.current_block()) {
            run_from(*block);
        }
    }
    return slice_.take_trap();
}

std::optional<Trap> Engine::step() {
    return run(never, {{set_of(Event::instructions), 1}});
}

void Engine::take_exception() {
    memo_.drain();
    cpu_.memory.clear_reservation();
}

bool Engine::run_blocks(Block& first) {
    if (!slice_.has_room_for(first, memo_.backlog())) {
        return false;
    }
    const u32 width = settings_.timing.width;
    BlockRunner::CycleLimits limits{
        .cycles = slice_.safe_cycles(blocks_.most_per_instruction(), width, emulation()),
        .turn = slice_.turn_left()};
    // A counter of misses that is near its overflow leaves few safe cycles, because any access might miss.
    // The blocks can then run for longer if the first miss ends the run.
    constexpr u64 few_cycles = 2000;
    if (limits.cycles < few_cycles) {
        if (const u64 for_hits = slice_.safe_cycles(blocks_.most_per_hit(), width, emulation());
            for_hits > limits.cycles) {
            limits.cycles = 0;
            limits.while_hitting = for_hits;
        }
    }

    const std::optional<BlockRunner::Unfinished> unfinished = cpu_.run(first, limits);
    bool has_run = false;
    u64 emulations = 0;
    memo_.collect([&](const PackedEvents& events, u64 runs) {
        recorder_.add(cpu_.level, events, runs);
        emulations += events.emulations() * runs;
        has_run = true;
    });
    if (emulations > 0) {
        recorder_.add_emulations(emulations);
    }
    if (has_run) {
        slice_.check_recorded(!unfinished && cpu_.branch_was_taken());
    }
    if (unfinished) {
        stepper_.finish_block(*unfinished);
    }
    return true;
}

}  // namespace pmusim
