// Does every row of A64 do what qemu does, and refuse what qemu refuses?

#include <catch2/catch.hpp>

#include "cores/isa/arm64/tables.hpp"
#include "tests/cores/isa/oracle/arm64_target.hpp"
#include "tests/cores/isa/oracle/random_values.hpp"

namespace pmusim::test {
namespace {

using namespace arm64;
using oracle::Candidate;
using oracle::one_in;
using oracle::Table;

Table table_of(std::span<const Row> rows, std::function<bool(Candidate&)> constrain = {}) {
    Table table = oracle::table_of(rows, 0);
    table.constrain = std::move(constrain);
    table.compare_refusals = true;
    return table;
}

void require_agreement(std::vector<Table> tables, unsigned cases_per_row) {
    oracle::require_agreement(
        oracle::Arm64Target(),
        {.tables = std::move(tables), .cases_per_row = cases_per_row, .longest_sequence = 3});
}

/// Keeps a label or a literal within the code area.
void shorten_offset(Candidate& word) {
    constexpr u64 reach = 1024;
    word.set('i', word.random.below(2 * reach) - reach);
}

bool is_predictable_transfer(Candidate& word) {
    if (word.name.ends_with("(literal)")) {
        shorten_offset(word);
    }
    const bool is_pair = word.has('u');
    const bool moves_base =
        word['V'] == 0 && word['n'] != sp && (word['n'] == word['t'] || (is_pair && word['n'] == word['u']));
    const bool overwrites_base = word.name.ends_with("index)") && moves_base;
    const bool loads_one_register_twice = is_pair && word['L'] == 1 && word['t'] == word['u'];
    return !overwrites_base && !loads_one_register_twice;
}

/// A scalar word without Q belongs to another table.
bool is_own_simd_word(Candidate& word) {
    if (word['S'] == 1) {
        word.set('Q', 1);
    }
    return true;
}

TEST_CASE("A64 integer arithmetic agrees with qemu") {
    require_agreement({table_of(arithmetic_encodings()), table_of(multiply_encodings())}, 40);
    require_agreement({table_of(bit_encodings())}, 80);
}

TEST_CASE("A64 branches agree with qemu") {
    const Table branches = table_of(branch_encodings(), [](Candidate& word) {
        if (one_in(word.random, 2)) {
            shorten_offset(word);
        }
        return true;
    });
    require_agreement({branches}, 80);
}

TEST_CASE("A64 hints and barriers and system registers agree with qemu") {
    Table system = table_of(system_encodings());
    system.exclude({"svc", "brk", "mrs, msr"});
    require_agreement({system}, 20);
}

TEST_CASE("A64 loads and stores agree with qemu") {
    const Table structures = table_of(structure_encodings(), [](Candidate& word) {
        if (word['P'] == 0 && !one_in(word.random, 8)) {
            word.set('m', 0);
        }
        return true;
    });
    Table ordered = table_of(exclusive_encodings());
    ordered.exclude({"stxr, stlxr", "stxp, stlxp", "ldxr, ldaxr", "ldxp, ldaxp", "clrex"});
    require_agreement({table_of(load_store_encodings(), is_predictable_transfer), structures, ordered}, 60);
}

TEST_CASE("A64 scalar floating point agrees with qemu") {
    require_agreement({table_of(floating_point_encodings())}, 40);
}

TEST_CASE("A64 vector moves agree with qemu") {
    require_agreement({table_of(simd_move_encodings())}, 30);
}

TEST_CASE("A64 vector integer arithmetic agrees with qemu") {
    Table integer = table_of(simd_integer_encodings(), is_own_simd_word);
    integer.exclude({"crypto"});
    require_agreement({integer}, 25);
}

TEST_CASE("A64 vector floating point agrees with qemu") {
    require_agreement({table_of(simd_float_encodings(), is_own_simd_word)}, 25);
}

TEST_CASE("qemu refuses the A64 words that match no row") {
    const auto matches_no_row = [](Candidate& word) {
        return std::ranges::none_of(all_tables,
                                    [&](auto table) { return find_encoding(table(), word.word) != nullptr; });
    };
    static constexpr Row groups[] = {{"immediate", "---1 00-- ---- ---- ---- ---- ---- ----"},
                                     {"branch or system", "---1 01-- ---- ---- ---- ---- ---- ----"},
                                     {"load or store", "---- 1-0- ---- ---- ---- ---- ---- ----"},
                                     {"register", "---- 101- ---- ---- ---- ---- ---- ----"},
                                     {"vector", "0--0 111- ---- ---- ---- ---- ---- ----"},
                                     {"scalar vector", "01-1 111- ---- ---- ---- ---- ---- ----"},
                                     {"floating point", "-001 111- ---- ---- ---- ---- ---- ----"}};
    require_agreement({table_of(groups, matches_no_row)}, 150);
}

}  // namespace
}  // namespace pmusim::test
