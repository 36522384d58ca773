#pragma once

// This harness compares an instruction set with qemu-user on seeded random sequences made from its decode
// tables. It also checks each Instruction's description against what the instruction does.
//
//     oracle::Table table = oracle::table_of(arm32::integer::arm_encodings(), oracle::arm_mode);
//     table.exclude({"svc", "ldrex"});
//     table.constrain = [](oracle::Candidate& word) { return word['n'] != word['t']; };
//     oracle::require_agreement(oracle::Arm32Target(), {.tables = {table}});
//
// Words that fault, synchronise or are stateful are left out, and addresses are aimed at a data area, so a
// constraint need only reject what the manual calls unpredictable. A row that never runs fails the
// test, unless it has a script (see script.hpp) or is excluded.

#include <functional>
#include <string>
#include <vector>

#include "cores/isa/encoding.hpp"
#include "tests/cores/isa/oracle/target.hpp"

namespace pmusim::test::oracle {

class Script;
struct Row;

/// A script writer makes a random case around a word of the row.
using ScriptWriter = std::function<void(Script&, const Row&)>;

struct Row {
    std::string_view name;
    Pattern pattern;
    /// The generator leaves an excluded row out of its sequences.
    bool excluded = false;
    ScriptWriter script;
};

/// A candidate is a random word of one row, which a constraint may change.
struct Candidate {
    std::string_view name;
    const Pattern& pattern;
    u32 word;
    Location location;
    Random& random;

    u32 operator[](char letter) const { return pattern.extract(word, letter); }
    bool has(char letter) const { return pattern.width_of(letter) != 0; }
    void set(char letter, u32 field) { word = pattern.insert(word, letter, field); }
};

struct Table {
    /// The rows are in the decoder's order, and a word belongs to the first row that it matches.
    std::vector<Row> rows;
    /// Tables of one mode are mixed in a sequence.
    u32 mode = 0;
    /// The constraint may change the word, and returns false to reject it.
    std::function<bool(Candidate&)> constrain;
    /// This converts a word for a mode that encodes it differently. It runs after the constraint.
    std::function<u32(u32)> reencode;
    /// If this is set, a word that the decoder calls undefined ends its sequence, and qemu must refuse it
    /// too.
    bool compare_refusals = false;

    /// Leaves out every row of each name. Throws if there is none.
    void exclude(std::initializer_list<std::string_view> names);
    /// Works like exclude(), and tests those rows with a script instead.
    void script(std::initializer_list<std::string_view> names, const ScriptWriter& writer);
    /// Returns whether a word belongs to this row.
    bool selects(const Row& row, u32 word) const;
};

/// `encodings` is a range of anything that has a name and a pattern.
template <typename Encodings>
Table table_of(const Encodings& encodings, u32 mode) {
    Table table{.mode = mode};
    for (const auto& encoding : encodings) {
        table.rows.push_back({encoding.name, encoding.pattern});
    }
    return table;
}

struct Suite {
    std::vector<Table> tables;
    /// This many sequences start with each row. The rest of a sequence is drawn from all rows.
    unsigned cases_per_row = 20;
    unsigned longest_sequence = 6;
    u64 seed = 1;
    /// This function may change the random registers that a sequence starts from.
    std::function<void(Registers&, Random&)> prepare;
};

/// Returns one report for each row that went wrong or never ran.
std::vector<std::string> find_disagreements(const Target& target, const Suite& suite);
/// Fails the current test if find_disagreements() reports anything.
void require_agreement(const Target& target, const Suite& suite);

}  // namespace pmusim::test::oracle
