#include "tests/cores/isa/oracle/bench.hpp"

#include "cores/isa/block_builder.hpp"

namespace pmusim::test::oracle {

Bench::Bench(const Target& target, EngineKind kind) : core_(target.instruction_set(), kind) {
    core_.write(code_area.start, code_filler(target));
}

void Bench::place(const Word& word) {
    under_words_.push_back({word.location.pc, core_.read(word.location.pc, word.bytes.size())});
    core_.write(word.location.pc, word.bytes);
}

void Bench::clear() {
    undo(under_words_);
}

Effect Bench::step(const State& before) {
    load(before);
    access_.reset();
    const u64 taken_before = core_.events()[Event::taken_branches];
    core_.engine().data_port().set_observer(this);
    const std::optional<Trap> trap = core_.step();
    core_.engine().data_port().set_observer(nullptr);
    Effect effect{.after = state(),
                  .trap = trap,
                  .access = access_,
                  .stored = !under_stores_.empty(),
                  .branched = core_.events()[Event::taken_branches] != taken_before};
    undo(under_stores_);
    return effect;
}

State Bench::run(const TestCase& test_case) {
    constexpr u64 ample_cycles = 100'000;
    clear();
    for (const Word& word : test_case.words) {
        place(word);
    }
    place(test_case.stop);
    load(test_case.start);
    do {
        last_trap_ = core_.run_to_trap(ample_cycles).kind;
    } while (last_trap_ == TrapKind::system_call);
    return state();
}

void Bench::observe(u64 physical_address, unsigned size, Access access) {
    access_ = access_ ? Range{access_->start, access_->size + size} : Range{physical_address, size};
    if (access == Access::write) {
        under_stores_.push_back({physical_address, core_.read(physical_address, size)});
    }
}

void Bench::load(const State& state) {
    core_.registers() = state.registers;
    core_.write(data_area.start, state.data);
}

State Bench::state() {
    return {core_.registers(), core_.read(data_area.start, data_area.size)};
}

void Bench::undo(std::vector<Overwritten>& log) {
    for (; !log.empty(); log.pop_back()) {
        core_.write(log.back().address, log.back().bytes);
    }
}

Instruction decode(const Target& target, const Word& word) {
    Bytes padded = word.bytes;
    padded.resize(target.instruction_set().longest_fetch());
    BlockBuilder block(word.location, padded);
    target.instruction_set().decode(block);
    Instruction whole = block.instructions().front();
    // A branch and its delay slot are one step, so they are described as one.
    if (const Instruction& last = block.instructions().back(); last.in_delay_slot) {
        whole.size += last.size;
        whole.sources |= last.sources;
        whole.destinations |= last.destinations;
    }
    return whole;
}

}  // namespace pmusim::test::oracle
