#include <regex>

#include <catch2/catch.hpp>

#include "base/bits.hpp"
#include "tests/support/pmusim.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

constexpr u64 period = 1'000'000;

/// Builds the example, without the line that starts with `left_out` if one is named.
void build_example(const Scratch& scratch, const std::string& left_out = "") {
    std::string source = read_file(source_path("examples/bare-metal/overflow.c"));
    if (!left_out.empty()) {
        const std::size_t start = source.find("\n    " + left_out);
        REQUIRE(start != std::string::npos);
        source.erase(start, source.find('\n', start + 1) - start);
    }
    build_like_bare_metal_example(
        scratch, {"-Wall", "-Wextra", "-Werror", "-o", "overflow", source_path("examples/bare-metal/start.S"),
                  scratch.write("overflow.c", source)});
}

CommandResult boot_example(const Scratch& scratch, const std::string& engine = "auto") {
    return run_pmusim(scratch, {"boot", "--board", "pandaboard", "--engine", engine, "--max-time", "0.02",
                                "--image", "overflow"});
}

}  // namespace

TEST_CASE("the bare-metal example takes an interrupt in its loop for each period") {
    const Scratch scratch;
    build_example(scratch);
    const CommandResult run = boot_example(scratch);
    INFO(run.out << run.err);
    REQUIRE(run.status == 0);

    std::smatch totals;
    REQUIRE(std::regex_search(run.out, totals, std::regex(R"((\d+) interrupts in (\d+) cycles)")));
    const u64 interrupts = std::stoull(totals[1]);
    CHECK(interrupts >= 5);
    CHECK(interrupts == std::stoull(totals[2]) / period);

    const std::regex sample(R"((\w+) was sampled (\d+) cycles)");
    u64 samples = 0;
    for (std::sregex_iterator each(run.out.begin(), run.out.end(), sample), end; each != end;
         ++each, ++samples) {
        CHECK_THAT(run_checked(scratch, {"addr2line", "-f", "-e", "overflow", (*each)[1]}).out,
                   Catch::StartsWith("work\n"));
        // The GIC alone takes 20 ns.
        CHECK(std::stoull((*each)[2]) >= 20);
        CHECK(std::stoull((*each)[2]) < period / 100);
    }
    CHECK(samples == interrupts);

    CHECK(boot_example(scratch, "blocks").out == run.out);
    CHECK(boot_example(scratch, "step").out == run.out);
}

TEST_CASE("the bare-metal example takes no interrupt without any one step of its set-up") {
    const std::string step =
        GENERATE("GICD_ITARGETSR", "GICD_ISENABLER", "GICD_CTLR", "GICC_PMR", "GICC_CTLR", "CTILOCKACCESS",
                 "CTIINEN", "CTIOUTEN", "CTICONTROL", "WRITE(PMINTENSET", "WRITE(PMCNTENSET", "WRITE(PMCR");
    INFO(step);
    const Scratch scratch;
    build_example(scratch, step);
    CHECK_THAT(boot_example(scratch).out, Catch::StartsWith("0 interrupts"));
}

TEST_CASE("the bare-metal example never leaves its handler without either acknowledgement") {
    const std::string step = GENERATE("WRITE(PMOVSR", "CTIINTACK");
    INFO(step);
    const Scratch scratch;
    build_example(scratch, step);
    CHECK(boot_example(scratch).status == 124);
}

}  // namespace pmusim::test
