// The real gdb on firmware.

#include <csignal>

#include <catch2/catch.hpp>

#include "tests/sim/debug/debugged_run.hpp"
#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

void build_example(const Scratch& scratch) {
    const std::string folder = source_path("examples/bare-metal/");
    build_like_bare_metal_example(scratch, {"-o", "image", folder + "start.S", folder + "overflow.c"});
}

void build_two_cores(const Scratch& scratch) {
    build_arm64_image(scratch, "two_cores", {"-g", "-o", "image"});
}

void assemble(const Scratch& scratch, const std::string& code) {
    build_like_bare_metal_example(
        scratch, {"-o", "image", scratch.write("image.s", ".global _start\n_start:\n" + code + "\n")});
}

TEST_CASE("gdb: an overflow can be followed through the CTI and the GIC without disturbing it") {
    const Scratch scratch;
    build_example(scratch);
    DebuggedRun run(scratch, "boot --board pandaboard --image image");
    const std::string log = run.debug("image", R"(
        print/x $cpsr & 0x1ff
        stepi 60
        break *_start + 0x18
        continue
        print/x $cpsr & 0xff
        print/x $spsr & 0xff
        print $sp == $sp_irq && $sp != $sp_svc && $VBAR == &_start
        info symbol $lr - 4
        monitor all
        x/wx 0x48241204
        x/wx 0x4824010c
        set *(int*)0x54148010 = 64
        watch interrupts
        continue
        monitor gic
        delete
        continue)");
    check_in_order(
        log, {R"(\$1 = 0x1d3)", "Breakpoint 1, ", R"(\$2 = 0xd2)", R"(\$3 = 0x53)", R"(\$4 = 1)", "work",
              "PMOVSR +0x00000001", "PMEVTYPER0 +0x00000011", "CTITRIGOUTSTATUS +0x00000040",
              "ID 33 +enabled +pending", "GICC_HPPIR +0x00000021", "irq0 +high", "0x48241204:\t0x00000002",
              "Cannot access memory at address 0x4824010c", "Cannot access memory at address 0x54148010",
              "Old value = 0\nNew value = 1\n", "ID 33 +enabled +inactive", "exited normally"});
    CHECK_THAT(log, !Contains("warning"));
    CHECK_THAT(run.finish().out, Contains("interrupts in"));
    CHECK(run.was_undisturbed());
}

TEST_CASE("gdb: each core is a thread that sees memory through its own MMU") {
    const Scratch scratch;
    build_two_cores(scratch);
    DebuggedRun run(scratch, "boot --board virt-a53 --set board.cpus=3 --image image");
    const std::string log = run.debug("image", R"(
        set $alias = 1 << 30
        info threads
        print *(long*)((char*)counts + $alias)
        break count
        ignore 1 1000
        break *((char*)at_el0 + $alias)
        continue
        info breakpoints
        info threads
        print *(long*)((char*)counts + $alias)
        print/x $cpsr & 0xf
        stepi
        print/x $cpsr & 0xf
        print/x $ESR_EL1
        print/x $pc - $VBAR_EL1
        thread 2
        print $MPIDR_EL1 & 3
        thread 3
        print *(long*)((char*)counts + $alias)
        continue)");
    check_in_order(log, {R"(\(CPU 0, privileged\) +_start)", R"(\(CPU 1, off\))", "Cannot access memory",
                         "Thread 1 hit Breakpoint 2", "already hit 10 times", R"(\(CPU 0, user\))",
                         R"(\(CPU 1, privileged\) +.*second_core)", R"(\(CPU 2, off\))", R"(\$1 = 5)",
                         R"(\$2 = 0x0)", R"(\$3 = 0x5)", R"(\$4 = 0x56000007)", R"(\$5 = 0x400)",
                         R"(\$6 = 1)", "Cannot access memory", "exited normally"});
    CHECK_THAT(run.finish().out, Contains("counted a\n"));
    CHECK(run.was_undisturbed());
}

TEST_CASE("gdb: firmware's registers and memory can be written") {
    const Scratch scratch;
    build_two_cores(scratch);
    DebuggedRun run(scratch, "boot --board virt-a53 --image image");
    const std::string log = run.debug("image", R"(
        break run_at_el0
        continue
        set var counts[0] = 0x100
        set $TPIDR_EL1 = 42
        set $MIDR_EL1 = 0
        maintenance flush register-cache
        print $TPIDR_EL1
        call count(1)
        set $pc = $lr
        detach)");
    check_in_order(log, {"Could not write register \"MIDR_EL1\"", R"(\$1 = 42)", "detached"});
    CHECK(run.finish().out == "counted 106\n");
}

TEST_CASE("gdb: firmware in a loop stops at Ctrl-C and can be killed") {
    const Scratch scratch;
    assemble(scratch, "mov r4, #9\nspin: b spin");
    DebuggedRun run(scratch, "boot --image image");
    check_in_order(run.debug("image", fmt::format("{}print $r4\nkill", continue_and_interrupt)),
                   {"received signal SIGINT", "spin \\(", R"(\$1 = 9)", "killed"});
    CHECK(run.finish().status == 128 + SIGKILL);
}

TEST_CASE("gdb: firmware that is killed at its start does nothing") {
    const Scratch scratch;
    build_example(scratch);
    DebuggedRun run(scratch, "boot --image image");
    run.debug("image", "kill");
    CHECK(run.finish().status == 128 + SIGKILL);
    CHECK(number(nlohmann::json::parse(read_file(scratch.path("debugged.json")))["simulated_seconds"]) <
          1e-9);
}

TEST_CASE("gdb: firmware that hangs stops for a last look") {
    const Scratch scratch;
    assemble(scratch, "sleep: wfi\nb sleep");
    DebuggedRun run(scratch, "boot --image image");
    check_in_order(run.debug("image", "continue\ncontinue"),
                   {"the machine hangs: every core waits", "SIGABRT", "exited with code 0175"});
    CHECK(run.finish().status == 125);
    CHECK(run.was_undisturbed());
}

}  // namespace
}  // namespace pmusim::test
