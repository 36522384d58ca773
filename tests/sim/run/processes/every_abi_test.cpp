// These tests run static glibc programs on every instruction set and in every byte order.

#include <regex>

#include <catch2/catch.hpp>

#include "tests/support/arguments.hpp"
#include "tests/support/pmusim.hpp"
#include "tests/support/qemu.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

struct Target {
    std::string board;
    std::string triplet;
    Arguments qemu;
    std::string machine;
};

const std::vector<Target> targets = {
    {"imx6q", arm32_triplet, {"qemu-arm", "-cpu", "cortex-a9"}, "armv7l"},
    {"beagleboard", arm32_triplet, {"qemu-arm", "-cpu", "cortex-a8"}, "armv7l"},
    {"virt-a53", arm64_triplet, {"qemu-aarch64", "-cpu", "cortex-a53"}, "aarch64"},
    {"malta-34k", mips32_triplet, {"qemu-mips", "-cpu", "34Kf"}, "mips"},
    {"malta-34k", mips32el_triplet, {"qemu-mipsel", "-cpu", "34Kf"}, "mips"},
    {"octeon", mips64_triplet, {"qemu-mips64"}, "mips64"},
    {"octeon", mips64el_triplet, {"qemu-mips64el"}, "mips64"},
};

void compile(const Scratch& scratch, const std::string& triplet, const std::string& source) {
    build_static_guest(scratch, triplet, source, {"-O2", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-lm"});
}

/// On MIPS, qemu leaves FCSR out of signal frames and gives SI_TIMER the number that other ports have.
std::string as_under_linux(const Target& target, const std::string& output) {
    if (!target.machine.starts_with("mips")) {
        return output;
    }
    const std::string rounded = std::regex_replace(output, std::regex(R"(wrong = \d+)"), "wrong = 0");
    return std::regex_replace(rounded, std::regex("code -2 value"), "code -3 value");
}

void check_in_every_abi(const std::string& name, int status, const Arguments& arguments = {},
                        std::string_view input = "") {
    for (const Target& target : targets) {
        CAPTURE(target.triplet);
        const Scratch scratch;
        compile(scratch, target.triplet, process_guest_source(name + ".c"));
        const auto correct = [&](const std::string& output) { return as_under_linux(target, output); };
        check_against_qemu(scratch, {.qemu = target.qemu,
                                     .run_options = {"--board", target.board},
                                     .command = joined({"./guest"}, arguments),
                                     .input = input,
                                     .status = status,
                                     .correct_qemu_output = correct});
    }
}

TEST_CASE("The C library behaves as under qemu in every ABI") {
    check_in_every_abi("c_library", 3, {"two words", ""}, "pi 3.14159\nlarge 1e22\nsmall 1e-300\n");
}

TEST_CASE("Files behave as under qemu in every ABI") {
    check_in_every_abi("files", 0);
}

TEST_CASE("Mappings behave as under qemu in every ABI") {
    check_in_every_abi("memory", 0);
}

TEST_CASE("Signals behave as under qemu in every ABI") {
    check_in_every_abi("signals", 0);
}

TEST_CASE("Clocks behave as under qemu in every ABI") {
    check_in_every_abi("clocks", 0);
}

TEST_CASE("Numbers and structures are those of qemu in every ABI") {
    check_in_every_abi("conventions", 0);
}

TEST_CASE("perf names user and kernel code in a recording from every ABI") {
    const Target target = GENERATE(from_range(targets));
    CAPTURE(target.triplet);
    const Scratch scratch;
    compile(scratch, target.triplet, scratch.write("guest.c", R"(
        #include <unistd.h>
        __attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 3000000; ++i) {} }
        int main(void) { spin(); for (int i = 0; i < 20000; ++i) getppid(); return 0; })"));
    run_checked(scratch, {pmusim_path(), "record", "--board", target.board, "-c", "100003", "./guest"});
    const CommandResult report = run_checked(scratch, {"perf", "report", "--stdio", "--header"});
    CHECK(report.err == "");  // NOLINT(readability-container-size-empty): shows the warning
    CHECK_THAT(report.out, Contains("arch : " + target.machine + "\n") && Contains("[.] spin"));
    CHECK(std::regex_search(report.out, std::regex(R"(\[kernel\.kallsyms\] +\[k\] [a-z_])")));
    CHECK_THAT(report.out, !Contains("[k] 0x") && !Contains("[unknown]"));
}

TEST_CASE("The kernel spends time on the instructions that trap to be emulated") {
    const Target target = GENERATE(from_range(targets));
    CAPTURE(target.triplet);
    const Scratch scratch;
    compile(scratch, target.triplet, scratch.write("guest.c", R"(
        int words[2];
        char* volatile bytes = (char*)words;
        volatile double sum;
        int main(void) {
            for (int i = 0; i < 10000; ++i) { sum += 0.5; ++*(volatile int*)(bytes + 1); }
            return sum != 5000 || *(volatile int*)(bytes + 1) != 10000;
        })"));
    run_checked(scratch, {pmusim_path(), "record", "--board", target.board, "-c", "100003", "./guest"});
    const std::string report = run_checked(scratch, {"perf", "report", "--stdio"}).out;
    INFO(report);
    CHECK(Contains("fpu_emulator_cop1Handler").match(report) == (target.board == "octeon"));
    CHECK(Contains("do_ade").match(report) == target.machine.starts_with("mips"));
}

TEST_CASE("An ELF file gets the board that fits it and is refused by another") {
    const auto [triplet, board] = GENERATE(table<std::string, std::string>({{arm32_triplet, "pandaboard"},
                                                                            {arm64_triplet, "virt-a53"},
                                                                            {mips32el_triplet, "malta-34k"},
                                                                            {mips64_triplet, "octeon"}}));
    const Scratch scratch;
    compile(scratch, triplet, scratch.write("guest.c", "int main(void) { return 7; }"));
    CHECK(run_pmusim(scratch, {"run", "--json", "run.json", "./guest"}).status == 7);
    CHECK_THAT(read_file(scratch.path("run.json")), Contains('"' + board + '"'));
    const CommandResult refused =
        run_pmusim(scratch, {"run", "--board", board == "octeon" ? "malta-34k" : "octeon", "./guest"});
    CHECK(refused.status == 125);
    CHECK_THAT(refused.err, Contains("use --board " + board));
}

TEST_CASE("A MIPS trap raises the signal that its code stands for") {
    const auto [instruction, signal] =
        GENERATE(table<std::string, std::string>({{"teq $0, $0, 7", "SIGFPE (a division by zero)"},
                                                  {"break 7", "SIGFPE (a division by zero)"},
                                                  {"break 6", "SIGFPE (an overflow)"},
                                                  {"break", "SIGTRAP"}}));
    const Scratch scratch;
    compile(scratch, mips32_triplet,
            scratch.write("guest.c", "int main(void) { __asm__(\"" + instruction + "\"); }"));
    CHECK_THAT(run_pmusim(scratch, {"run", "./guest"}).err, Contains("killed by " + signal));
}

TEST_CASE("A MIPS program that follows another convention is refused with the way out") {
    const auto [option, remedy] =
        GENERATE(table<std::string, std::string>({{"-mabi=n32", "-mabi=32"},
                                                  {"-march=mips32r6", "-march=mips32r2"},
                                                  {"-mfp64", "-mfpxx"},
                                                  {"-mnan=2008", "-mnan=legacy"},
                                                  {"-mmicromips", "without -mmicromips"},
                                                  {"-mips16", "without -mips16"}}));
    CAPTURE(option);
    const Scratch scratch;
    const std::string source = scratch.write("guest.c", "void __start(void) { for (;;) {} }");
    build_static_guest(scratch, mips32_triplet, source, {"-nostdlib", option});
    const CommandResult result = run_pmusim(scratch, {"run", "--max-time", "0.1", "./guest"});
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains(remedy));
}

}  // namespace
}  // namespace pmusim::test
