#include "tests/cores/isa/mips/mips_bench.hpp"

#include <fmt/format.h>

#include "tests/cores/isa/oracle/mips_target.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {
namespace {

MipsCode build(const MipsVariant& variant, const std::string& file, std::string_view source,
               const std::string& optimisation) {
    const Scratch scratch;
    const std::string triple = oracle::mips_triple(variant);
    const char* const architecture = variant.cavium ? "octeon+" : variant.is_64_bit ? "mips64r2" : "mips32r2";
    run_checked(scratch, {triple + "-gcc", fmt::format("-march={}", architecture), optimisation, "-fno-pic",
                          "-mno-abicalls", "-c", scratch.write(file, source), "-o", "code.o"});
    run_checked(scratch, {triple + "-objcopy", "-O", "binary", "-j", ".text", "code.o", "code"});
    const std::string code = read_file(scratch.path("code"));
    return {code.begin(), code.end()};
}

}  // namespace

MipsCode assemble_mips(const MipsVariant& variant, std::string_view source) {
    return build(variant, "code.s", fmt::format(".set noreorder; .set nomacro; {}; break\n", source), "-O0");
}

MipsCode compile_mips(const MipsVariant& variant, std::string_view source, const std::string& optimisation) {
    return build(variant, "code.c", source, optimisation);
}

MipsBench::MipsBench(const MipsVariant& variant, const MipsCode& code, EngineKind kind)
    : instruction_set(variant), core(instruction_set, kind) {
    constexpr u64 returned = start - page_size;
    core.write(returned, oracle::MipsTarget(variant).breakpoint(0, 0));
    core.write(start, code);
    core.registers().location.pc = start;
    (*this)[mips::sp] = stack;
    (*this)[mips::ra] = returned;
}

}  // namespace pmusim::test
