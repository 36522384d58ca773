#pragma once

// Scripts make random cases for the rows that the generator leaves out: those that trap, or that use state
// which a case cannot set, such as the exclusive monitor. A script runs as a whole, and is compared by its
// final state and by whether it was refused.

#include "tests/cores/isa/oracle/test_case.hpp"

namespace pmusim::test::oracle {

class Script {
public:
    /// A constraint may change a random word, and returns false to reject it.
    using Constraint = std::function<bool(Candidate&)>;

    /// Starts from random registers and data.
    Script(const Target& target, const Table& table, Random& random);

    Random& random() const { return random_; }
    /// Returns the registers that the case starts with.
    Registers& registers() { return case_.start.registers; }
    /// Returns the first row of that name.
    const Row& row(std::string_view name) const;
    /// Makes a register point into the data area, at a place that suits any access, and returns it.
    Slot aim_a_register();

    /// Adds a random word of the row, if one can be found. Returns the word, so that later words can agree
    /// with it.
    std::optional<u32> add(const Row& row, const Constraint& constrain = {});
    /// Works like add(), for a word that must access memory and leave `base` unchanged.
    std::optional<u32> add_access(const Row& row, Slot base, const Constraint& constrain);

    bool has_word_of(const Row& row) const;
    const TestCase& test_case() const { return case_; }

private:
    Word word_of(const Row& row, u32 value) const;

    const Target& target_;
    const Table& table_;
    Random& random_;
    TestCase case_;
};

/// Writes a script of one word, with any fields.
void word_alone(Script& script, const Row& row);

/// This describes an instruction set's exclusive accesses.
struct Exclusives {
    /// Each pair holds the names of a load and of its store.
    std::vector<std::pair<std::string_view, std::string_view>> pairs;
    /// This names the row that clears the monitor, if there is one.
    std::string_view clear;
    /// These are the letters of the base register and of the offset, and those that give the size.
    char base = 'n';
    char offset = 'j';
    std::string_view size;
};

/// Writes scripts of a load and its store. Sometimes the monitor is cleared between them, or the store is
/// repeated.
ScriptWriter exclusive_pairs(const Exclusives& spelling);

}  // namespace pmusim::test::oracle
