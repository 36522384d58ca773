// These tests cover how images are loaded, and how a boot ends.

#include <catch2/catch.hpp>

#include "tests/sim/boot/firmware.hpp"
#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

CommandResult boot(const Scratch& scratch, const std::string& image, const std::string& options = "") {
    return run_pmusim(scratch, joined({"boot", "--image", image}, words(options)));
}

std::string refusal(const Scratch& scratch, const std::string& image, const std::string& options = "") {
    const CommandResult result = boot(scratch, image, options);
    CHECK(result.status == 125);
    CHECK(result.out.empty());
    return result.err;
}

}  // namespace

TEST_CASE("An ELF file boots on the board whose RAM it is linked for") {
    const FirmwareTarget& target = target_named(GENERATE("vexpress-a9", "pandaboard", "virt-a53"));
    const Scratch scratch;
    const CommandResult result = boot(scratch, build_firmware(scratch, target), "--json report.json");
    CHECK(result.status == 0);
    CHECK(result.out == fmt::format("tree {:x}\n", target.ram));
    CHECK(result.err.empty());
    const auto report = nlohmann::json::parse(read_file(scratch.path("report.json")));
    CHECK(report["board"] == target.board);
    CHECK(report["ending"] == "power-off");
    CHECK(report["user_instructions"] == 0);
    CHECK(report["kernel_instructions"] > 100);
    CHECK(report["cpus"][0]["instructions"] == report["kernel_instructions"]);
    CHECK(report["cpus"][1]["instructions"] == 0);
}

TEST_CASE("An ELF file at the start of RAM gets its device tree elsewhere") {
    const FirmwareTarget& target = target_named(GENERATE("vexpress-a9", "virt-a53"));
    const Scratch scratch;
    CHECK(boot(scratch, build_firmware(scratch, target, 0)).out ==
          fmt::format("tree {:x}\n", target.ram + 0x8000000));
}

TEST_CASE("Kernel images and flat binaries and their initrd are where QEMU puts them") {
    const auto [board, offset, has_header, tree] = GENERATE(table<std::string, u64, bool, u64>({
        {"vexpress-a9", 0x10000, true, 0x68001000},
        {"vexpress-a9", 0x10000, false, 0x68001000},
        {"virt-a53", 0x200000, true, 0x48200000},
        {"virt-a53", 0x80000, false, 0x48200000},
    }));
    const FirmwareTarget& target = target_named(board);
    const Scratch scratch;
    const std::string image = flatten(
        scratch, target, build_firmware(scratch, target, offset, {has_header ? "-DHEADER" : "-UHEADER"}));
    scratch.write("initrd", "the disk");
    const std::string options = "--initrd initrd" + (has_header ? "" : " --board " + board);
    const std::string expected =
        fmt::format("tree {:x}\ninitrd {:x}\nthe disk", tree, target.ram + 0x8000000);
    CHECK(boot(scratch, image, options).out == expected);
    run_checked(scratch, {"gzip", image});
    CHECK(boot(scratch, image + ".gz", options).out == expected);
}

TEST_CASE("PSCI starts and stops a second core alike in every engine") {
    const FirmwareTarget& target = target_named(GENERATE("vexpress-a9", "pandaboard", "virt-a53"));
    const Scratch scratch;
    const std::string image = build_firmware(scratch, target);
    const auto round = [](std::string_view context) {
        return fmt::format("on 0\ncontext {}\nagain -4\naffinity 0\nsuspend 0\nwoken by 400\n", context);
    };
    const std::string options = "--append psci --set board.cpus=2 --max-time 1 ";
    const CommandResult result = boot(scratch, image, options + "--json auto.json");
    CHECK(result.status == 0);
    CHECK(result.out ==
          "version 10000\nhas CPU_ON 0\nhas MIGRATE -1\nunknown -1\nmigration 2\nno such CPU -2\nno such "
          "entry -9\n" +
              round("abc") + round("def"));
    boot(scratch, image, options + "--json blocks.json --engine blocks");
    boot(scratch, image, options + "--json step.json --engine step --trace trace.json --vcd lines.vcd");
    CHECK(read_file(scratch.path("blocks.json")) == read_file(scratch.path("auto.json")));
    CHECK(read_file(scratch.path("step.json")) == read_file(scratch.path("auto.json")));
    CHECK_THAT(read_file(scratch.path("lines.vcd")), Contains("uart_irq"));
    CHECK_THAT(nlohmann::json::parse(read_file(scratch.path("trace.json"))).dump(), Contains("irq0"));
    CHECK(nlohmann::json::parse(read_file(scratch.path("auto.json")))["line_rises"]["irq0"] == 2);
}

TEST_CASE("PSCI answers only by the board's conduit") {
    const Scratch scratch;
    const std::string image =
        build_firmware(scratch, target_named("virt-a53"), 0x20000, {"-UCONDUIT", "-DCONDUIT=smc"});
    CHECK(boot(scratch, image).status == 125);
    CHECK(boot(scratch, image, "--set board.psci.method=smc").status == 0);
}

TEST_CASE("A boot that does not power off says why it ended") {
    const auto [options, status, ending, message] =
        GENERATE(table<std::string, int, std::string, std::string>({
            {"reset", 0, "reset", "asked for a reset"},
            {"spin --max-time 2.5", 124, "time-limit", "reached the time limit after 2.500000"},
            {"sleep", 125, "hang", "every core waits for an interrupt that cannot come"},
            {"sleep --max-time 1000", 124, "time-limit", "1000.000000 simulated seconds: every core waits"},
            {"interrupt", 125, "hang", "every core waits"},
            {"cpu-off", 125, "hang", "every core has been switched off"},
        }));
    const Scratch scratch;
    const CommandResult result = boot(scratch, build_firmware(scratch, target_named("virt-a53")),
                                      "--json report.json --append " + options);
    CHECK(result.status == status);
    CHECK_THAT(result.err, Contains(message));
    CHECK(nlohmann::json::parse(read_file(scratch.path("report.json")))["ending"] == ending);
}

TEST_CASE("An access to nothing is logged with its address and PC") {
    const FirmwareTarget& target = target_named(GENERATE("vexpress-a9", "pandaboard", "virt-a53"));
    const Scratch scratch;
    const std::string image = build_firmware(scratch, target);
    const Arguments symbols = words(run_checked(scratch, {target.triplet + "-nm", image}).out);
    const u64 pc = std::stoull(*(std::ranges::find(symbols, "faulting_store") - 2), nullptr, 16);
    const CommandResult result = boot(scratch, image, "--append fault --json report.json");
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains(fmt::format("bus fault: CPU 0 writes 0x3000000 at PC {:#x}", pc)));
    CHECK_THAT(result.err, Contains(fmt::format("took an exception at PC {:#x}, and its vectors", pc)));
    CHECK(nlohmann::json::parse(read_file(scratch.path("report.json")))["bus_faults"] ==
          std::ranges::count(words(result.err), "fault:"));
}

TEST_CASE("A file that cannot boot is refused with the reason") {
    const std::string binary(0x400, '\1');
    const auto with = [&](std::size_t offset, std::string_view bytes) {
        return std::string(binary).replace(offset, bytes.size(), bytes);
    };
    const Scratch scratch;
    const auto refusal_of = [&](const std::string& content) {
        return refusal(scratch, scratch.write("image", content), "--board virt-a53");
    };
    CHECK_THAT(refusal_of(""), Contains("is empty"));
    CHECK_THAT(refusal_of("#!/bin/sh\n"), Contains("is text"));
    CHECK_THAT(refusal_of(with(0, "070701")), Contains("give it as --initrd"));
    CHECK_THAT(refusal_of(with(0, "\x28\xb5\x2f\xfd")), Contains("zstd"));
    CHECK_THAT(refusal_of(with(0x202, "HdrS")), Contains("x86"));
    CHECK_THAT(refusal_of(with(0, "\x1f\x8b\x08")), Contains("cannot read"));
    CHECK_THAT(refusal_of("\177ELF\2\1\1"), Contains("damaged"));
    CHECK_THAT(refusal_of(with(0x38, "ARM\x64")), Contains("big-endian"));
    CHECK_THAT(refusal_of(with(0x24, "\x18\x28\x6f\x01").substr(0, 0x2a)), Contains("truncated zImage"));
    CHECK_THAT(refusal(scratch, scratch.write("image", binary)), Contains("say with --board"));
    CHECK_THAT(refusal(scratch, "missing"), Contains("cannot open missing"));
    CHECK_THAT(refusal(scratch, "."), Contains("a folder"));
    CHECK_THAT(run_pmusim(scratch, {"boot"}).err, Contains("give --image"));

    scratch.write("program.c", "int main(void) { return 0; }\n");
    cross_compile(scratch, arm64_triplet, {"program.c", "-o", "dynamic"});
    cross_compile(scratch, arm64_triplet, {"-c", "program.c"});
    CHECK_THAT(refusal(scratch, "dynamic"), Contains("use 'pmusim run'"));
    CHECK_THAT(refusal(scratch, "program.o"), Contains("link it first"));
}

TEST_CASE("An image and a board that do not fit are refused with the way out") {
    const Scratch scratch;
    const std::string image = build_firmware(scratch, target_named("vexpress-a9"));
    const auto refusal_with = [&](const std::string& options) { return refusal(scratch, image, options); };
    CHECK_THAT(refusal_with("--board virt-a53"), Contains("use --board vexpress-a9"));
    CHECK_THAT(refusal_with("--board pandaboard"),
               Contains("starts at 0x60020000, outside the RAM of pandaboard"));
    CHECK_THAT(refusal_with("--board octeon"), Contains("MIPS cores"));
    CHECK_THAT(refusal_with("--board beagleboard"), Contains("a GIC"));
    CHECK_THAT(refusal_with("--initrd missing"), Contains("cannot open missing"));
    scratch.write("initrd", std::string(600'000, 'x'));
    CHECK_THAT(refusal_with("--initrd initrd --set board.memory.size_mib=1"),
               Contains("the initrd, of 600000 bytes"));
    CHECK_THAT(refusal_with("--set board.uart.address=0x10011000"), Contains("overlap"));
    CHECK_THAT(refusal_with("--set board.uart.interrupt=92"),
               Contains("board.uart.interrupt") && Contains("line 92 is taken by board.pmu.interrupts"));
    CHECK_THAT(refusal_with("--set board.uart.adress=0"), Contains("board.uart.address"));
    CHECK_THAT(refusal_with("--json " + image), Contains("cannot be both"));
    CHECK_THAT(refusal_with("--append quiet ro"), Contains("in quotes"));
}

TEST_CASE("The devices that only a boot has cannot clash with those of another run") {
    const Scratch scratch;
    CHECK(run_pmusim(scratch,
                     words("run --board vexpress-a9 --set board.pmu.interrupts=[34,35,36,37] noploop 0.001"))
              .status == 0);
}

}  // namespace pmusim::test
