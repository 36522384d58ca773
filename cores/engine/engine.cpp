#include "cores/engine/engine.hpp"

#include <utility>

namespace pmusim {
namespace {

/// Code that keeps missing the cache meets new pipeline states without end, and few of them again. So that
/// memory grows with the code and not with the run, a memo has a fixed size, and is emptied when it is full.
/// Only if the blocks take more than that does it become as large as they are.
constexpr u64 usual_memo_bytes = 8 << 20;
/// From this core on, memos are half as large.
constexpr unsigned first_frugal_core = 2;

}  // namespace

Engine::Engine(const EngineSettings& settings, SharedMemory& shared, SystemRegisters& system_registers)
    : settings_(settings),
      host_memory_(shared.host_memory()),
      memory_(settings.timing, shared, settings.seed, settings.core),
      pipeline_(make_pipeline(settings.timing, shared.timing())),
      predictor_(settings.timing.predictor),
      memo_(*pipeline_, settings_.timing, shared.timing().has_l2(), emulation_),
      blocks_(memory_, settings_.timing, make_pipeline(settings.timing, shared.timing()), probe_, emulation_),
      cpu_(memory_, system_registers, predictor_, memo_, blocks_, probe_),
      trace_(shared.ram()),
      proof_(trace_) {
    host_memory_.add(*this);
    memo_.clear(least_memo_bytes());
}

void Engine::set_instruction_set(const InstructionSet& instruction_set) {
    if (&instruction_set != blocks_.instruction_set()) {
        blocks_.set_instruction_set(instruction_set);
        forget();
    }
}

void Engine::set_emulation(const Emulation& emulation) {
    emulation_ = emulation;
    forget();
}

u64 Engine::least_memo_bytes() const {
    return settings_.core < first_frugal_core ? usual_memo_bytes : usual_memo_bytes / 2;
}

void Engine::forget() {
    memo_.clear(least_memo_bytes());
    blocks_.drop_all();
    left_off_ = {};
    loop_.head = nullptr;
}

void Engine::drop_blocks_if_stale() {
    if (blocks_.has_stale_blocks()) {
        blocks_.drop_stale();
        left_off_ = {};
        loop_.head = nullptr;
    }
}

std::optional<Trap> Engine::run(u64 cycles, const Budget& budget, u64 turn, bool in_step) {
    slice_.begin(cycles, budget, turn, in_step);
    return run_slice();
}

std::optional<Trap> Engine::run_on(u64 turn, bool in_step) {
    slice_.begin_turn(turn, in_step);
    return run_slice();
}

std::optional<Trap> Engine::run_slice() {
    if (loop_.head != nullptr) {
        loop_.head->runs_until_analysis = 0;
    }
    while (!slice_.is_over()) {
        drop_blocks_if_stale();
        if (memo_.is_full()) {
            memo_.clear(std::max(least_memo_bytes(), std::bit_ceil(blocks_.bytes())));
            loop_.head = nullptr;
        }
        if (const u64 bytes = Engine::remembered_bytes(); bytes != std::exchange(bytes_last_seen_, bytes)) {
            host_memory_.enforce();
        }
        if ((debugger_ != nullptr && step_for_debugger()) || resume_block()) {
            continue;
        }
        Block* block = next_block();
        if (block == nullptr) {
            break;
        }
        if (block->runs_until_analysis == 0) {
            fast_forward(*block);
        } else if (settings_.kind == EngineKind::step || !run_blocks(*block)) {
            --block->runs_until_analysis;
            step_block(*block);
        }
    }
    return std::exchange(trap_, std::nullopt);
}

std::optional<Trap> Engine::step() {
    return run(never, {{set_of(Event::instructions), 1}});
}

void Engine::take_exception() {
    memo_.drain();
    cpu_.memory.clear_reservation();
}

Block* Engine::next_block() {
    try {
        Block& block = blocks_.find_or_decode(cpu_.location);
        if (debugger_ != nullptr) [[unlikely]] {
            mark_if_debugged(block);
        }
        return &block;
    } catch (const Trap& trap) {
        stop(trap);
        return nullptr;
    }
}

void Engine::stop(const Trap& trap) {
    trap_ = trap;
    slice_.end();
}

[[gnu::flatten]] void Engine::account(const Tally& tally, u64 times) {
    tally.add_to(totals_.at(cpu_.level), times);
    probe_.counts.add(tally.function(), tally, times);
}

void Engine::account_emulations(u64 count) {
    probe_.counts.enter_routine(emulation_.routine);
    totals_.kernel.add(emulation_.cost, count);
}

bool Engine::run_blocks(Block& first) {
    if (!slice_.outlasts(first, memo_.backlog())) {
        return false;
    }
    const u32 width = settings_.timing.width;
    BlockRunner::Room room{.cycles = slice_.safe_cycles(blocks_.most_per_instruction(), width, emulation_),
                           .turn = slice_.turn_left()};
    // A counter of misses that is near its overflow leaves little room, unless the first miss ends the run.
    constexpr u64 little_room = 2000;
    if (room.cycles < little_room) {
        if (const u64 for_hits = slice_.safe_cycles(blocks_.most_per_hit(), width, emulation_);
            for_hits > room.cycles) {
            room.cycles = 0;
            room.while_hitting = for_hits;
        }
    }

    const std::optional<BlockRunner::Unfinished> unfinished = cpu_.run(first, room);
    bool has_run = false;
    u64 emulations = 0;
    memo_.collect([&](const Tally& tally, u64 runs) {
        account(tally, runs);
        emulations += tally.emulations() * runs;
        has_run = true;
    });
    if (emulations > 0) {
        account_emulations(emulations);
    }
    if (has_run) {
        slice_.look_back(!unfinished && cpu_.branch_was_taken());
    }
    if (unfinished) {
        finish_block(*unfinished);
    }
    return true;
}

void Engine::finish_block(const BlockRunner::Unfinished& unfinished) {
    Block& block = *unfinished.block;
    if (unfinished.done < block.instructions.size()) {
        cpu_.location = block.instructions[unfinished.done].location;
    }
    for (unsigned first = 0; first < unfinished.done; first = block.end_of_group(first)) {
        time_group(block, first, block.end_of_group(first));
    }
    if (unfinished.fault) {
        stop(*unfinished.fault);
    }
    step_block(block, unfinished.done, unfinished.fetched);
}

}  // namespace pmusim
