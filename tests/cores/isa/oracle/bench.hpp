#pragma once

#include "tests/cores/bare_core.hpp"
#include "tests/cores/isa/oracle/test_case.hpp"

namespace pmusim::test::oracle {

/// An effect records what one instruction did.
struct Effect {
    State after;
    std::optional<Trap> trap;
    std::optional<Range> access;
    bool stored = false;
    bool branched = false;
};

/// A bench is a bare core with the runner's code and data areas.
class Bench : private AccessObserver {
public:
    Bench(const Target& target, EngineKind kind);

    /// Writes a word into the code area, where it stays until the next clear().
    void place(const Word& word);
    void clear();

    /// Runs one instruction from the given state, and then undoes its stores.
    Effect step(const State& before);
    /// Replaces the code with a case's, and runs the whole case. A system call does nothing.
    State run(const TestCase& test_case);
    /// Returns the trap that ended the last case.
    TrapKind last_trap() const { return last_trap_; }

private:
    struct Overwritten {
        u64 address;
        Bytes bytes;
    };

    void observe(u64 physical_address, unsigned size, Access access) override;
    void load(const State& state);
    State state();
    void undo(std::vector<Overwritten>& log);

    BareCore core_;
    std::vector<Overwritten> under_words_;
    std::vector<Overwritten> under_stores_;
    std::optional<Range> access_;
    TrapKind last_trap_ = TrapKind::breakpoint;
};

Instruction decode(const Target& target, const Word& word);

}  // namespace pmusim::test::oracle
