#pragma once

#include <set>

#include "tests/cores/isa/oracle/bench.hpp"

namespace pmusim::test::oracle {

/// Returns random contents for the data area.
Bytes random_data(Random& random, std::endian byte_order);
u32 random_word(const Pattern& pattern, Random& random);

/// A generator grows test cases a word at a time, and tries each word on a bare core.
class Generator {
public:
    Generator(const Target& target, const Suite& suite);

    /// Returns a case that starts with a word of `row`, if one can be found.
    std::optional<TestCase> generate(const Table& table, const Row& row);
    /// Returns whether some case has run a word of the row with its condition passed, or has had one refused.
    bool has_exercised(const Row& row) const { return exercised_.contains(&row); }

private:
    void begin(u32 mode);
    void extend(const Table& table, const Row& row, unsigned attempts);
    std::optional<Word> draw(const Table& table, const Row& row);
    bool try_to_add(const Word& word, bool compare_refusals);
    bool try_as_refusal(const Word& word);
    /// Adds `to - from` to one of `slots` that no word has used yet, both now and at the start of the case.
    /// Returns false if there is no such slot.
    bool steer(SlotSet slots, u64 from, u64 to);
    u64 random_data_address(unsigned size);
    bool can_stop_at(Location location, const Word& word, const Effect& effect) const;
    void add(const Word& word, const Instruction& instruction, Effect effect);

    const Target& target_;
    const Suite& suite_;
    Random random_;
    Bench bench_;
    std::set<const Row*> exercised_;

    TestCase case_;
    State current_;
    SlotSet touched_;
    /// These are the parts of the code area that the case's words have read as data.
    std::vector<Range> literals_;
    bool ended_ = false;
};

}  // namespace pmusim::test::oracle
