#include <catch2/catch.hpp>

#include "tests/process/guest.hpp"
#include "tests/support/arguments.hpp"
#include "tests/support/pmusim.hpp"
#include "tests/support/qemu.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

CommandResult simulate(const Scratch& scratch, const Arguments& arguments) {
    return run_pmusim(scratch, joined({"run"}, arguments));
}

void check_arm32_guest(const Scratch& scratch, const Arguments& command, int status,
                       std::string_view input = "") {
    check_against_qemu(scratch, {.qemu = {"qemu-arm", "-cpu", "cortex-a9"},
                                 .command = command,
                                 .input = input,
                                 .status = status,
                                 .compares_stderr = true});
}

TEST_CASE("a program with no C library runs at a fixed or a chosen address") {
    const Scratch scratch;
    check_arm32_guest(scratch, {build_bare_guest(scratch), "one", "two"}, 45);
    const Arguments movable = {"-nostdlib", "-fPIE", "-pie", "-fvisibility=hidden",
                               "-Wl,--no-dynamic-linker"};
    check_arm32_guest(scratch, {compile_guest(scratch, "bare", movable)}, 43);
}

TEST_CASE("stdio and malloc and libm behave as under qemu") {
    const Scratch scratch;
    check_arm32_guest(scratch, {build_glibc_guest(scratch, "c_library"), "two words", "", "--seed"}, 3,
                      "pi 3.14159\nlarge 1e22\nsmall 1e-300\n");
}

TEST_CASE("files and pipes behave as under qemu") {
    const Scratch scratch;
    check_arm32_guest(scratch, {build_glibc_guest(scratch, "files")}, 0);
}

TEST_CASE("mappings behave as under qemu") {
    const Scratch scratch;
    check_arm32_guest(scratch, {build_glibc_guest(scratch, "memory")}, 0);
}

TEST_CASE("signals behave as under qemu") {
    const Scratch scratch;
    const std::string code_option = GENERATE("-mthumb", "-marm");
    check_arm32_guest(scratch, {build_glibc_guest(scratch, "signals", code_option)}, 0);
}

TEST_CASE("clocks and timers behave as under qemu") {
    const Scratch scratch;
    check_arm32_guest(scratch, {build_glibc_guest(scratch, "clocks")}, 0);
}

TEST_CASE("a bad ending gives its status and is told with its cause and place") {
    struct Ending {
        std::string name;
        int status;
        std::string cause;
        std::string place;
    };
    const std::vector<Ending> endings = {
        {"store_through_null", 139, "SIGSEGV (write to 0x8, which is not mapped)",
         "`str r2, [r3]`, link register in main"},
        {"fault_while_blocked", 139, "SIGSEGV", "(fault_while_blocked+"},
        {"jump_to_null", 139, "jump to 0x8", "at 0x8, link register in main"},
        {"overflow_the_stack", 139, "beyond the stack's limit", "(overflow_the_stack+"},
        {"overflow_with_a_handler", 139, "no room on the stack", "(overflow_the_stack+"},
        {"return_from_no_signal", 139, "damaged signal frame", "(return_from_no_signal+"},
        {"trap", 132, "SIGILL", "(trap+0x0) `udf"},
        {"abort", 134, "SIGABRT", "pthread_kill"},
        {"sleep_through_an_alarm", 142, "SIGALRM", "clock_nanosleep"},
        {"write_to_a_closed_pipe", 141, "", ""},
        {"wait_for_ever", 125, "waits for ever in pause", "link register in"},
        {"wait_for_an_ignored_alarm", 125, "waits for ever in pause", "link register in"},
        {"stop", 125, "stopped by SIGSTOP", "pthread_kill"},
    };
    const Scratch scratch;
    const std::string program = build_glibc_guest(scratch, "endings");
    for (const Ending& ending : endings) {
        CAPTURE(ending.name);
        const CommandResult result = simulate(scratch, {program, ending.name});
        CHECK(result.status == ending.status);
        CHECK_THAT(result.err, Contains(ending.cause) && Contains(ending.place));
    }
}

TEST_CASE("a program sees simulated time and chance and nothing of the simulator") {
    const Scratch scratch;
    const std::string program = build_glibc_guest(scratch, "simulated");
    const CommandResult result = simulate(scratch, {"--json", "run.json", program});
    CHECK(result.status == 0);
    CHECK(result.out ==
          "time.tv_sec = 3600 \n"
          "clock() < CLOCKS_PER_SEC / 10 = 1 \n"
          "open_descriptors = 3 \n"
          "stat(\"/dev/fd/3\", &status) = -1 ENOENT\n"
          "kill(getppid(), 0) = 0 \n"
          "/simulated\n");
    CHECK_THAT(read_file(scratch.path("run.json")), Contains("exit_status"));

    const auto chance = [](const CommandResult& run) { return run.err.substr(0, run.err.find(" at ")); };
    CHECK(simulate(scratch, {"--json", "run.json", program}).err == result.err);
    CHECK(chance(simulate(scratch, {"--seed", "2", program})) != chance(result));
}

}  // namespace
}  // namespace pmusim::test
