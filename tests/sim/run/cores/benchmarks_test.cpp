// Do the speed benchmarks print what they do under qemu, and do the engines record them alike?

#include <catch2/catch.hpp>

#include "tests/support/pmusim.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

void check_benchmark(const std::string& triplet, const std::string& qemu, const std::string& program,
                     const std::string& events) {
    const Scratch scratch;
    cross_compile(scratch, triplet, {"-O2", "-static", source_path("benchmarks/" + program + ".c"), "-lm"});
    const std::string expected = run_checked(scratch, {qemu, "./a.out", "1"}).out;
    for (const std::string engine : {"step", "auto"}) {
        const CommandResult result =
            run_checked(scratch, {pmusim_path(), "record", "-N", "-e", events, "--engine", engine, "--json",
                                  engine + ".json", "-o", engine + ".data", "./a.out", "1"});
        CHECK(result.out == expected);
    }
    CHECK(read_file(scratch.path("auto.json")) == read_file(scratch.path("step.json")));
    const bool same_perf_data = read_file(scratch.path("auto.data")) == read_file(scratch.path("step.data"));
    CHECK(same_perf_data);
}

TEST_CASE("the engines record the arm32 text benchmark alike") {
    check_benchmark(arm32_triplet, "qemu-arm", "text", "cycles,L1-icache-load-misses");
}

TEST_CASE("the engines record the arm64 text benchmark alike") {
    check_benchmark(arm64_triplet, "qemu-aarch64", "text", "cycles");
}

TEST_CASE("the engines record the mips32 text benchmark alike") {
    check_benchmark(mips32_triplet, "qemu-mips", "text", "cycles");
}

TEST_CASE("the engines record emulated floating point alike") {
    check_benchmark(mips64_triplet, "qemu-mips64", "float", GENERATE("cycles", "cycles:u,instructions:k"));
}

}  // namespace
}  // namespace pmusim::test
