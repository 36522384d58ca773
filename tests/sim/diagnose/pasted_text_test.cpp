#include <cstddef>
#include <string>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "sim/diagnose/readers.hpp"
#include "tests/support/pmusim.hpp"

namespace pmusim::test {
namespace {

using namespace diagnose;
using boost::replace_all_copy;
using Kind = Message::Kind;

Observations read(const std::string& text) {
    Observations observations;
    read_text(text, "text", observations);
    return observations;
}

/// Gives a count as "TIME PLACE pmu/event:modifiers=value@share ", without the parts that it lacks.
std::string text_of(const Count& count) {
    std::string text = count.interval_end ? fmt::format("{} ", *count.interval_end) : "";
    text += (count.place.empty() ? "" : count.place + " ") + (count.pmu.empty() ? "" : count.pmu + "/");
    text += count.event + (count.modifiers.empty() ? "" : ":" + count.modifiers) + "=";
    text += count.status == Count::Status::counted       ? fmt::format("{:.13g}", count.value)
            : count.status == Count::Status::not_counted ? "uncounted"
                                                         : "unsupported";
    return text + (count.running_share ? fmt::format("@{:.4g} ", 100 * *count.running_share) : " ");
}

std::string counts_of(const Observations& observations) {
    std::string text;
    for (const StatRun& run : observations.stats) {
        text += text.empty() ? "" : "| ";
        for (const Count& count : run.counts) {
            text += text_of(count);
        }
        text += run.elapsed_seconds ? fmt::format("in {} ", *run.elapsed_seconds) : "";
    }
    return text.substr(0, text.size() - 1);
}

std::string interrupts_of(const Observations& observations) {
    std::string text;
    for (const InterruptTable& table : observations.interrupts) {
        text += fmt::format("[{}]", fmt::join(table.cpus, ","));
        for (const InterruptRow& row : table.rows) {
            text += fmt::format(" {}={} {}/{} {}{};", row.label, fmt::join(row.counts, ","), row.controller,
                                row.line.value_or(0), row.handlers, row.is_pmu ? "!" : "");
        }
    }
    return text;
}

/// Wraps each line as a mail program does, and repeats its quoting.
std::string wrapped(const std::string& text, std::size_t width) {
    std::string result;
    std::size_t start = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool breaks = text[at] == ' ' && text.find_first_of(" \n", at + 1) - start > width;
        result += breaks ? "\n> " : text.substr(at, 1);
        start = breaks || text[at] == '\n' ? at : start;
    }
    return result;
}

std::string utf16(const std::string& text, bool is_big_endian) {
    std::string bytes;
    for (const char16_t unit : u"\ufeff" + boost::locale::conv::utf_to_utf<char16_t>(text)) {
        bytes += {static_cast<char>(unit >> (is_big_endian ? 8 : 0)),
                  static_cast<char>(unit >> (is_big_endian ? 0 : 8))};
    }
    return bytes;
}

}  // namespace

TEST_CASE("perf stat is read in every layout") {
    const std::string heading = " Performance counter stats for 'ls':\n\n";
    const auto [text, expected] = GENERATE_COPY(table<std::string, std::string>({
        {"  9,000,123 instructions  #  0.45  insns per cycle\n   #  1.20  stalled cycles per insn [83.31%]\n"
         "  70,001 branches  # 3.1 M/sec  [ 5.40%]\n",
         "instructions=9000123@83.31 branches=70001@5.4"},
        {"25.190000 task-clock (msec) # 0.9 CPUs utilized\n**42514492** `cycles` # **1.688 GHz**\n",
         "task-clock=25.19 cycles=42514492"},
        {"<not counted> cycles:u (0.00%)\n<not counted> msec task-clock:u\n&lt;not supported&gt; branches\n",
         "cycles:u=uncounted@0 task-clock:u=uncounted branches=unsupported"},
        {heading + "1,500 cycles # 1.0 GHz ( +- 12.50% )\n700 r08 ( +-  0.30% )  (62.00%)\n"
                   "1.250 +- 0.003 seconds time elapsed ( +- 0.24% )\n",
         "cycles=1500 r08=700@62 in 1.25"},
        {"S0-C1  2  812 cycles\nS0-D0-C2 1 <not counted> cycles\nN0 4 1 200 cycles\n",
         "S0-C1 cycles=812 S0-D0-C2 cycles=uncounted N0 cycles=1200"},
        {"#  time CPU  counts unit events\n 1.000500000 CPU3  5,000  ll_cache_miss\n 2.001000000  7  cs\n",
         "1.0005 CPU3 ll_cache_miss=5000 2.001 cs=7"},
        {"  make-4021  1,000 cycles\n", "make-4021 cycles=1000"},
        {"12 big/r90/u\n<not counted> little/instructions:u/ (0.00%)\n9 cpu/event=0x3c,umask=1/k\n",
         "big/r90:u=12 little/instructions:u=uncounted@0 cpu/event=0x3c,umask=1:k=9"},
        {heading + "3 sched:sched_switch\n4 cycles web.slice # 1 GHz\n", "sched:sched_switch=3 cycles=4"},
        {"1.234,56 msec task-clock\n1.234.567 cycles # 1,0 GHz (49,95%)\n845.000 branches\n"
         "1,250000000 seconds time elapsed\n",
         "task-clock=1234.56 cycles=1234567@49.95 branches=845000 in 1.25"},
        {"1 234,50 msec cpu-clock\n12\u202f345\u202f678 cycles\n9\u2019876\u2019543 branches\n"
         "1'000 cs\n12,34,567 instructions\n5\xa0"
         "000 faults\n",
         "cpu-clock=1234.5 cycles=12345678 branches=9876543 cs=1000 instructions=1234567 faults=5000"},
        {"1.25,msec,task-clock,3.70%,1247116,100.00,0.011,CPUs utilized\n<not "
         "supported>,,cycles,0.00%,0,100.00,,\n"
         "77,,cpu/event=1,umask=2/,500,25.00,,\n,,,,,0.2,stalled cycles per insn\n",
         "task-clock=1.25@100 cycles=unsupported cpu/event=1,umask=2=77@25"},
        {"0,31,msec,task-clock,306721,100,00,0,CPUs utilized\n788234,,cycles,1,50%,311478,66,67,2,GHz\n"
         "5,,stall_backend,group,2011,12,50,,\n",
         "task-clock=0.31@100 cycles=788234@66.67 stall_backend=5@12.5"},
        {"  0.100000000,S0-D0-C0,1,104,61,msec,task-clock,104611549,100,00\nCPU1;38;;cs;121;99,50;313;/sec\n"
         "40\t\tcycles\t10\t80.00\n",
         "0.1 S0-D0-C0 task-clock=104.61@100 CPU1 cs=38@99.5 cycles=40@80"},
        {"0.500000,task-clock\n1500,cycles\n<not counted>,branches\n",
         "task-clock=0.5 cycles=1500 branches=uncounted"},
        {R"({"interval" : 0.5, "cpu" : "1", "counter-value" : "106,708000", "unit" : "msec", "event" : "task-clock", )"
         R"("event-runtime" : 106, "pcnt-running" : 99,50, "metric-value" : 1,06, "metric-unit" : "CPUs utilized"})"
         "\n[\n{\n\"counter-value\": \"<not counted>\",\n\"unit\": \"\",\n\"event\": \"cycles\",\n"
         "\"event-runtime\": 0,\n\"pcnt-running\": 0\n}]\n",
         "0.5 CPU1 task-clock=106.708@99.5 cycles=uncounted@0"},
        {"Performance counter statistics:\n\n 91,821,403 cpu-cycles # 0.089 GHz (100%)\n"
         " 4,000 raw-inst-retired # 3.8 K/sec (40%)\n 1030.500000(ms) task-clock # 1.0 cpus used (100%)\n\n"
         "Total test time: 1.030000 seconds.\n",
         "cpu-cycles=91821403@100 raw-inst-retired=4000@40 task-clock=1030.5@100 in 1.03"},
        {"Performance counter statistics:\n# cpu  count  event_name  # count / runtime\n 6  151  "
         "cpu-cycles:u # 0.8 GHz\n",
         "CPU6 cpu-cycles:u=151"},
        {heading +
             "10003.500000 task-clock-msecs # 1.000 CPUs\n4000123 cycles # 400.0 M/sec (scaled from 81.00%)\n"
             "310 raw 0x4 # 0.001 M/sec ( +- 1.2% ) (scaled from\n19.00%)\n10.005 seconds time elapsed\n",
         "task-clock=10003.5 cycles=4000123@81 r4=310@19 in 10.005"},
        {heading +
             "1,097,520 task-clock # 0.5 CPUs CPUs_utilized\n3,000 cpu-cycles # 2.7 GHz cycles_frequency\n"
             "TopdownL1 # 20.1 % tma_backend_bound\n # 9.0 % tma_retiring (33.00%)\n"
             "40 branch-misses # 1.2 % branch_miss_rate (50.00%)\n",
         "task-clock=1.09752 cpu-cycles=3000 branch-misses=40@50"},
        {heading + "900 instructions #\n1.5 instructions insn_per_cycle (88.00%)\n", "instructions=900@88"},
        {"10 cycles\n0.5 seconds time elapsed\n20 cycles\n$ perf stat -x, ls\n30,,cycles\n",
         "cycles=10 in 0.5 | cycles=20 | cycles=30"},
    }));
    CAPTURE(text);
    CHECK(counts_of(read(text)) == expected);
}

TEST_CASE("a run is system-wide by its heading, its columns or its command") {
    const auto [text, expected] = GENERATE(table<std::string, bool>({
        {"Performance counter stats for 'system wide':\n5 cycles\n", true},
        {"Performance counter stats for 'CPU(s) 0-1':\n5 cycles\n", true},
        {"CPU0 5 cycles\n", true},
        {"$ sudo perf stat -r 10 -ad sleep 1\nPerformance counter stats for 'sleep 1' (10 runs):\n5 cycles\n",
         true},
        {"# simpleperf stat -e cpu-cycles -a sleep 1\nPerformance counter statistics:\n5 cpu-cycles\n", true},
        {"I ran `simpleperf stat -a sleep 1`:\n\nPerformance counter statistics:\n5 cpu-cycles\n", true},
        {"Have you tried perf stat -a instead?\nNo, this is all:\n5 cycles\n", false},
        {"$ perf stat -e branches ls -a\n5 branches\n", false},
        {"$ perf stat -ebranches ls\n5 branches\n", false},
        {"$ perf record -a sleep 1\n5 cycles\n", false},
    }));
    CAPTURE(text);
    CHECK(read(text).stats.at(0).is_system_wide == expected);
}

TEST_CASE("what the real perf and pmusim print for stat is read back") {
    const Scratch scratch;
    const std::string layout = GENERATE("-B", "-x,", "-x;", "-j", "-r2");
    const std::string real =
        run_checked(scratch, {"perf", "stat", layout, "-e", "task-clock,page-faults", "true"}).err;
    CAPTURE(real);
    const std::vector<Count> counts = read(real).stats.at(0).counts;
    REQUIRE(counts.size() == 2);
    CHECK(counts[0].event == "task-clock");
    CHECK((counts[0].value > 0.01 && counts[0].value < 1000));
    CHECK(counts[1].value > 5);
    if (layout == "-B") {
        const std::string own = run_pmusim(scratch, {"stat", "-e", "cycles", "noploop", "0.01"}).err;
        CHECK(read(own).stats.at(0).counts.at(0).value == Approx(10.08e6).epsilon(0.1));
    }
}

TEST_CASE("the messages of perf and the kernel are known in their wordings") {
    const auto [text, kind, subject, number] = GENERATE(table<std::string, Kind, std::string, u64>({
        {"Error:\nYou may not have permission to collect system-wide stats.", Kind::not_permitted, "", 0},
        {"The cycles:u event is not supported.", Kind::event_not_supported, "cycles:u", 0},
        {"The sys_perf_event_open() syscall returned with 19 (No such device) for event (cycles:P).",
         Kind::event_not_supported, "cycles:P", 0},
        {"The cycles event is not supported, trying to fall\nback to cpu-clock-ticks",
         Kind::fell_back_on_clock, "cycles", 0},
        {"cycles: PMU Hardware doesn\u2019t support sampling/overflow-interrupts.",
         Kind::sampling_not_supported, "", 0},
        {"warning: Maximum frequency rate (1,500 Hz) exceeded, throttling", Kind::frequency_limited, "",
         1500},
        {"Lowering default frequency rate from 4000 to 250.", Kind::frequency_limited, "", 250},
        {"Processed 81234 events and lost 17 chunks!", Kind::lost_records, "", 17},
        {"Processed 900 samples and lost 12.50%!", Kind::lost_records, "", 0},
        {"[ perf record: Captured and wrote 0.03 MB perf.data (520 samples) ]", Kind::wrote_samples, "", 520},
        {"[ perf record: Captured and wrote 0.03 MB perf.data (~1311 samples) ]", Kind::wrote_samples, "", 0},
        {"The perf.data file has no samples!", Kind::no_samples, "", 0},
        {"hw perfevents: enabled with armv8_pmuv3 PMU driver, 6 (0,8000001f) counters available",
         Kind::pmu_enabled, "armv8_pmuv3", 6},
        {"<6>hw perfevents: enabled with ARMv7 Cortex-A9 PMU driver, 7 counters available", Kind::pmu_enabled,
         "Cortex-A9", 7},
        {"Performance counters: mips/34K PMU enabled, 2 32-bit counters available", Kind::pmu_enabled,
         "mips/34K", 2},
        {"Mar  3 10:00:01 box kernel: [ 46.5] hw perfevents: unable to reserve pmu", Kind::pmu_missing, "",
         0},
        {"armv8-pmu pmu: hw perfevents: no irqs for PMU, sampling events not supported",
         Kind::pmu_without_interrupts, "", 0},
        {"hw perfevents: unable to request IRQ33 for ARM PMU counters", Kind::pmu_interrupt_refused, "", 33},
        {"hw perfevents: no interrupt-affinity property for /pmu, guessing.", Kind::affinity_guessed, "", 0},
        {"perf samples too long (2506 > 2500), lowering kernel.perf_event_max_sample_rate to 50000",
         Kind::rate_lowered, "", 50000},
        {"perf interrupt took too long (5010 > 5000), lowering\nkernel.perf_event_max_sample_rate to 25000",
         Kind::rate_lowered, "", 25000},
        {"[ 3.1] irq 15: nobody cared (try booting)\n[ 3.1] [<c01>] (dump_stack) from [<c02>] (report)\n"
         "[ 3.1] handlers:\n[ 3.1] [<c03>] armpmu_dispatch_irq\n[ 3.1] [<c04>] (other+0x0/0x10)\n"
         "[ 3.1] Disabling IRQ #15",
         Kind::interrupt_disabled, "armpmu_dispatch_irq other", 15},
    }));
    CAPTURE(text);
    const std::vector<Message> messages = read(text).messages;
    REQUIRE(messages.size() == 1);
    CHECK(messages[0].kind == kind);
    CHECK(messages[0].subject == subject);
    CHECK(messages[0].number.value_or(0) == number);
    CHECK(messages[0].line.find("box") == std::string::npos);
}

TEST_CASE("/proc/interrupts is read whole, after grep, wrapped and twice") {
    const std::string whole =
        " CPU0 CPU2\n 11: 90 80 GICv3 30 Level arch_timer\n 23: 0 4 GICv3 23 Level arm-pmu\n";
    const std::string parsed = "[0,2] 11=90,80 GICv3/30 arch_timer; 23=0,4 GICv3/23 arm-pmu!;";
    const auto [text, expected] = GENERATE_COPY(table<std::string, std::string>({
        {whole + "IPI0: 1 2 Rescheduling interrupts\nErr: 0\n",
         parsed + " IPI0=1,2 /0 Rescheduling interrupts;"},
        {whole + "You wrote:\n" + whole, parsed},
        {" CPU0\nCPU2\n 11: 90\n80 GICv3 30 Level\narch_timer\n 23: 0 4 GICv3\n23 Level arm-pmu\n", parsed},
        {"33: 5 0 GIC arm-pmu\n34: 0 0 GIC arm-pmu\nand then\n33: 5 0 GIC arm-pmu\n",
         "[0,1] 33=5,0 GIC/0 arm-pmu!; 34=0,0 GIC/0 arm-pmu!;[0,1] 33=5,0 GIC/0 arm-pmu!;"},
        {"CPU0\n5: 3 RISC-V INTC 13 Edge riscv-pmu\n6: 1 IO-APIC 2-edge timer\n7: 0 GIC-0 40 Level rk-pmu\n",
         "[0] 5=3 RISC-V INTC/13 riscv-pmu!; 6=1 IO-APIC/2 timer; 7=0 GIC-0/40 rk-pmu;"},
    }));
    CAPTURE(text);
    CHECK(interrupts_of(read(text)) == expected);
}

TEST_CASE("a mail gives the same observations however it was saved") {
    const std::string mail = read_file(source_path("tests/sim/diagnose/inputs/mail.txt"));
    const std::string text = GENERATE_COPY(
        as<std::string>(), mail, "\xef\xbb\xbf" + replace_all_copy(mail, "\n", "\r\n"),
        replace_all_copy(mail, "\n", "\r"), utf16(mail, false),
        utf16(replace_all_copy(mail, "  ", " \u00a0"), true), utf16(mail, false).substr(2),
        replace_all_copy(mail, "\n>", "\n> > >"), replace_all_copy(mail, "\n> ", "\n"),
        replace_all_copy(mail, "\n", "\n\n"), wrapped(mail, 72), wrapped(mail, 60),
        replace_all_copy(replace_all_copy(mail, "root@board", "\x1b]0;title\a\x1b[01;32mroot@board\x1b[00m"),
                         " 1.1", " \x1b[31m1.1"),
        replace_all_copy(replace_all_copy(mail, "<", "&lt;"), ">", "&gt;"),
        "Content-Transfer-Encoding: quoted-printable\n\n" +
            replace_all_copy(replace_all_copy(mail, "880", "8=\r\n80"), "  ", " =C2=A0"));
    CAPTURE(text);
    const Observations seen = read(text);
    CHECK(counts_of(seen) ==
          "task-clock=1002.5 cycles=1154880123@75 instructions:u=577440000@50.25 branches=unsupported in "
          "1.0045");
    CHECK(seen.stats.at(0).target == "./spin 1");
    CHECK(seen.stats.at(0).user_seconds == 0.99);
    CHECK(interrupts_of(seen) ==
          "[0,1] 21=0,0 GICv2/184 arm-pmu!; 22=0,0 GICv2/185 arm-pmu!;"
          "[0,1] 21=0,0 GICv2/184 arm-pmu!; 22=0,7 GICv2/185 arm-pmu!;");
    REQUIRE(seen.messages.size() == 3);
    CHECK(seen.messages[1].line ==
          "hw perfevents: enabled with armv8_cortex_a53 PMU driver, 7 counters available");
    CHECK(seen.messages[2].number == 79500);
    CHECK(seen.commands.size() == 2);
    CHECK(seen.commands.back() == "perf record ./spin 1");
    CHECK(seen.sysctls.at("perf_event_paranoid") == -1);
    CHECK(seen.kernel_release == "5.4.12-rt");
    CHECK_FALSE(seen.has_whole_boot_log);
}

TEST_CASE("perf's advice on permissions is not taken for the setting") {
    const Observations seen = read(
        "You may not have permission to collect stats.\nThe current value is 3:\n\n"
        "  -1: Allow use of (almost) all events\n>= 0: Disallow raw access\n"
        "edit /etc/sysctl.conf too, e.g.:\n\n\tkernel.perf_event_paranoid = -1\n");
    CHECK(seen.sysctls.at("perf_event_paranoid") == 3);
}

TEST_CASE("only a whole boot log or a whole list of event sources can prove a PMU absent") {
    std::string log =
        "[ 0.0] Linux version 6.1.0 (a@b) #1\n[ 0.0] OF: fdt: Machine model: Board 5\n"
        "Kernel command line: ro\nCalibrating delay loop\nNET: Registered PF_INET\n";
    for (int line = 0; line < 100; ++line) {
        log += "[ 0.1] a driver starts\n";
    }
    log += "io scheduler kyber registered\nFreeing unused kernel memory: 1K\n";
    CHECK(read(log).has_whole_boot_log);
    CHECK(read(log).board_model == "Board 5");
    CHECK_FALSE(read(replace_all_copy(log, "io sch", "[...]\nio sch")).has_whole_boot_log);
    CHECK_FALSE(read(replace_all_copy(log, "NET:", "")).has_whole_boot_log);
    CHECK_FALSE(read(log.substr(0, log.find("Freeing"))).has_whole_boot_log);

    const std::string ls = "$ ls /sys/bus/event_source/devices/\n";
    CHECK(read(ls + "breakpoint  kprobe\nsoftware  uprobe\n$ ").sysfs_pmus.value().empty());
    CHECK(read(ls + "armv7_cortex_a9 breakpoint l2c_310 software\n").sysfs_pmus.value().size() == 1);
    CHECK_FALSE(read(ls + "software\n").sysfs_pmus);
}

TEST_CASE("prose, other tables and binaries are not read as evidence") {
    const std::string text =
        GENERATE(as<std::string>(), "It takes\n5 cycles for a load, and\n3 instructions follow.\n",
                 "$ perf stat -e cycles ls\n", "id,name,price\n1,apple,2.50\n2,pear,3.00\n",
                 "1: 2 eggs\n2: 300 grams of flour\n", "10.0.0.1 cycles\n",
                 "  41 src/lib/main.c\n8\tsrc/lib/deep/up\n", std::string(100, '\1') + "no irqs for PMU\n",
                 std::string(100'000, '{'), std::string(100'000, '['));
    Observations observations;
    CHECK_FALSE(read_text(text, "text", observations));
    CHECK(observations.commands.empty());
}

}  // namespace pmusim::test
