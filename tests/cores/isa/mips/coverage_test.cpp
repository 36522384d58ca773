// Do the tables hold all that real programs use?

#include <cstring>
#include <set>

#include <catch2/catch.hpp>

#include "cores/isa/block_builder.hpp"
#include "cores/isa/mips/state.hpp"
#include "tests/cores/isa/oracle/mips_target.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {
namespace {

/// Returns the distinct words of a library's code, in the guest's byte order.
std::set<u32> words_of(const MipsVariant& variant, const std::string& library) {
    const Scratch scratch;
    const std::string triple = oracle::mips_triple(variant);
    std::string path = run_checked(scratch, {triple + "-gcc", "-print-file-name=" + library}).out;
    path.pop_back();
    run_checked(scratch, {triple + "-objcopy", "-O", "binary", "-j", ".text", path, "text"});
    const std::string text = read_file(scratch.path("text"));
    std::vector<u32> words(text.size() / mips::instruction_bytes);
    std::memcpy(words.data(), text.data(), words.size() * mips::instruction_bytes);
    return {words.begin(), words.end()};
}

TEST_CASE("every word of the MIPS C and maths libraries decodes") {
    const Mips mips({.is_64_bit = GENERATE(false, true)});
    const std::set<u32> words = words_of(mips.variant(), GENERATE("libc.so.6", "libm.so.6"));
    REQUIRE(words.size() > 1000);

    std::vector<std::string> refused;
    for (const u32 word : words) {
        const auto code = std::bit_cast<std::array<u8, 2 * sizeof word>>(std::array<u32, 2>{word, 0});
        BlockBuilder block({}, code);
        mips.decode(block);
        const Instruction& instruction = block.instructions().front();
        if (instruction.synchronises && instruction.name != "syscall" && instruction.name != "break") {
            refused.push_back(mips.disassemble({}, code));
        }
    }
    CAPTURE(refused);
    CHECK(refused.empty());
}

}  // namespace
}  // namespace pmusim::test
