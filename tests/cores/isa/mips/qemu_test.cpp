// Does every row do what qemu does, and what its description says?

#include <algorithm>

#include <catch2/catch.hpp>

#include "cores/isa/mips/state.hpp"
#include "cores/isa/mips/tables.hpp"
#include "tests/cores/isa/oracle/mips_target.hpp"
#include "tests/cores/isa/oracle/script.hpp"

namespace pmusim::test {
namespace {

using Names = std::vector<std::string_view>;

/// These rows are not compared. qemu 7.2 lacks the first two, and the next two read the time, so
/// traps_test.cpp covers those four. pmusim reports the rest as missing.
const Names beyond_qemu = {"saa", "saad", "rdhwr CC", "rdhwr CvmCount", "jalx", "large multiply", "crypto"};

/// These rows are unpredictable unless their operands are sign-extended words, and qemu relies on that.
const Names needing_words = {"add", "addi", "addu", "sub", "subu", "sra", "srav", "madd", "msub"};

bool contains(const Names& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

bool constrain(oracle::Candidate& word) {
    if (word.name == "cfc1" || word.name == "ctc1") {
        constexpr std::array views_of_fcsr = {25, 26, 28, 31};
        word.set('S', views_of_fcsr[word.random.below(views_of_fcsr.size())]);
    }
    // The harness cannot choose a jump's target, and most random targets would lie outside its RAM.
    if (word.name == "j") {
        word.set('i', word['i'] >> 2);
    }
    // qemu drops a DSP instruction that writes register 0, and its flags with it.
    constexpr Pattern special3 = "011111 ----- ----- ----- ----- ------";
    const char written = word.name == "insv" ? 't' : 'd';
    return !special3.matches(word.word) || !word.has(written) || word[written] != 0;
}

/// Makes a system call with an unknown number. The number is that of ENOSYS, so the result register already
/// holds the error that qemu will put there.
void call_unknown_number(oracle::Script& script, const oracle::Row& row) {
    constexpr u64 enosys = 89;
    script.registers().slots[2] = enosys;
    script.registers().slots[7] = 1;
    script.add(row);
}

oracle::ScriptWriter script_for(std::string_view name) {
    if (contains({"ll", "sc", "lld", "scd"}, name)) {
        return oracle::exclusive_pairs({.pairs = {{"ll", "sc"}, {"lld", "scd"}}, .base = 's', .offset = 'i'});
    }
    if (name == "syscall") {
        return call_unknown_number;
    }
    return name == "break" || name == "rdhwr CPUNum" ? oracle::word_alone : nullptr;
}

oracle::Suite suite_of(const MipsVariant& variant, const std::function<bool(const mips::Row&)>& is_wanted) {
    oracle::Table table{.constrain = constrain};
    for (const mips::Rows rows : mips::all_tables()) {
        for (const mips::Row& row : rows) {
            if (row.is_in(variant) && !contains(beyond_qemu, row.name) && is_wanted(row)) {
                const oracle::ScriptWriter script = script_for(row.name);
                table.rows.push_back({row.name, row.pattern, script != nullptr, script});
            }
        }
    }
    return {.tables = {table}, .cases_per_row = 20};
}

std::endian each_byte_order() {
    return GENERATE(std::endian::big, std::endian::little);
}

TEST_CASE("MIPS32 agrees with qemu") {
    const MipsVariant variant{.byte_order = each_byte_order(), .has_dsp = true};
    oracle::Suite suite = suite_of(variant, [](const mips::Row& row) { return row.name != "ctc1"; });
    // INSV is unpredictable if its field runs off the word, and qemu lets it do so by one bit.
    suite.prepare = [](Registers& registers, Random& /*random*/) {
        u64& control = registers.slots[mips::dsp_control];
        if (mips::dsp::pos.of(control) % 32 + mips::dsp::scount.of(control) == 33) {
            control &= ~mips::dsp::scount.mask();
        }
    };
    oracle::require_agreement(oracle::MipsTarget(variant), suite);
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

// These writes are tested apart from the other rows, because qemu raises nothing when it flushes a result to
// zero.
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
