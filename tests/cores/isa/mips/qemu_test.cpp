// Does every row do what qemu does, and what its description says?

#include <algorithm>

#include <catch2/catch.hpp>

#include "cores/isa/mips/state.hpp"
#include "cores/isa/mips/tables.hpp"
#include "tests/cores/isa/oracle/mips_target.hpp"

namespace pmusim::test {
namespace {

using Names = std::vector<std::string_view>;

/// These trap, synchronise or use the monitor, or their values are a core's own. They have fixed cases.
const Names beyond_the_harness = {"syscall",
                                  "break",
                                  "ll",
                                  "lld",
                                  "sc",
                                  "scd",
                                  "saa",
                                  "saad",
                                  "rdhwr CPUNum",
                                  "rdhwr SYNCI_Step",
                                  "rdhwr CC",
                                  "rdhwr CCRes",
                                  "rdhwr CvmCount",
                                  "jalx",
                                  "dsp",
                                  "large multiply",
                                  "crypto"};

/// Unpredictable unless their operands are sign-extended words, and qemu takes the licence.
const Names needing_words = {"add", "addi", "addu", "sub", "subu", "sra", "srav", "madd", "msub"};

bool contains(const Names& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

bool constrain(oracle::Candidate& word) {
    if (word.name == "cfc1" || word.name == "ctc1") {
        constexpr std::array views_of_fcsr = {25, 26, 28, 31};
        word.set('S', views_of_fcsr[word.random.below(views_of_fcsr.size())]);
    }
    // The harness cannot aim a jump, and most would leave its RAM.
    if (word.name == "j") {
        word.set('i', word['i'] >> 2);
    }
    return true;
}

oracle::Suite suite_of(const MipsVariant& variant, const std::function<bool(const mips::Row&)>& is_wanted) {
    oracle::Table table{.constrain = constrain};
    for (const mips::Rows rows : mips::all_tables()) {
        for (const mips::Row& row : rows) {
            if (row.is_in(variant) && !contains(beyond_the_harness, row.name) && is_wanted(row)) {
                table.rows.push_back({row.name, row.pattern});
            }
        }
    }
    return {.tables = {table}, .cases_per_row = 20};
}

std::endian each_byte_order() {
    return GENERATE(std::endian::big, std::endian::little);
}

TEST_CASE("MIPS32 agrees with qemu") {
    const MipsVariant variant{.byte_order = each_byte_order()};
    oracle::require_agreement(oracle::MipsTarget(variant),
                              suite_of(variant, [](const mips::Row& row) { return row.name != "ctc1"; }));
}

TEST_CASE("MIPS64 agrees with qemu") {
    const MipsVariant variant{.is_64_bit = true, .byte_order = each_byte_order()};
    oracle::require_agreement(oracle::MipsTarget(variant), suite_of(variant, [](const mips::Row& row) {
                                  return row.name != "ctc1" && !contains(needing_words, row.name);
                              }));
}

TEST_CASE("MIPS64 agrees with qemu on the rows that need sign-extended words") {
    const MipsVariant variant{.is_64_bit = true, .byte_order = each_byte_order()};
    oracle::Suite suite =
        suite_of(variant, [](const mips::Row& row) { return contains(needing_words, row.name); });
    suite.prepare = [](Registers& registers, Random& /*random*/) {
        for (u64& value : std::span(registers.slots).first(slot::integer_count)) {
            value = mips::extend_word(value);
        }
    };
    oracle::require_agreement(oracle::MipsTarget(variant), suite);
}

// Apart from the other rows, because qemu raises nothing when it flushes a result to zero.
TEST_CASE("MIPS agrees with qemu on writes to FCSR") {
    const MipsVariant variant{.is_64_bit = GENERATE(false, true)};
    oracle::Suite suite = suite_of(variant, [](const mips::Row& row) { return row.name == "ctc1"; });
    suite.cases_per_row = 100;
    // Reserved bits must be written as zero, and each view has its own.
    const auto [view, defined_bits] =
        GENERATE(table<u32, u32>({{25, 0xff}, {26, mips::fcsr::exceptions}, {28, 0xf87}, {31, 0xff83ffff}}));
    suite.tables[0].constrain = [number = view](oracle::Candidate& word) {
        word.set('S', number);
        return true;
    };
    suite.prepare = [mask = defined_bits](Registers& registers, Random& random) {
        for (u64& value : std::span(registers.slots).subspan(1, slot::integer_count - 1)) {
            value = mips::extend_word(random.next() & mask);
        }
    };
    oracle::require_agreement(oracle::MipsTarget(variant), suite);
}

TEST_CASE("the Cavium instructions agree with qemu") {
    const MipsVariant variant{
        .is_64_bit = true, .byte_order = each_byte_order(), .has_fpu = false, .cavium = true};
    oracle::Suite suite = suite_of(variant, [](const mips::Row& row) {
        return row.cores == mips::Cores::cavium || row.cores == mips::Cores::cavium64;
    });
    suite.cases_per_row = 40;
    // qemu mishandles register 0 in these, and fields that run off the top of a register.
    suite.tables[0].constrain = [](oracle::Candidate& word) {
        const unsigned end = word['p'] + word['m'] + (word.name.ends_with("32") ? 32 : 0);
        return (!word.has('t') || word['t'] != 0) && (!word.has('d') || word['d'] != 0) && end < 64;
    };
    oracle::require_agreement(oracle::MipsTarget(variant), suite);
}

}  // namespace
}  // namespace pmusim::test
