// These tests cover a PMU that is missing, gated or reset in idle, and the other ways in which perf measures
// something else than it was asked for.

#include <csignal>
#include <string>
#include <vector>

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Json = nlohmann::json;
using Ids = std::vector<std::string>;

Ids ids_in(const Json& report) {
    Ids ids;
    for (const Json& finding : report["findings"]) {
        ids.push_back(finding["id"]);
    }
    return ids;
}

TEST_CASE("without debug authentication only the cycle counter counts") {
    const std::string board = GENERATE("beagleboard", "vexpress-a9", "virt-a53");
    const std::string command = "stat -e cycles,instructions,branches --board " + board;
    const Json healthy = report_of(command + " dummy-loop 100000")["events"];
    const Json gated =
        report_of(command + " --set board.pmu.debug_authentication=false dummy-loop 100000")["events"];
    CHECK(gated[0]["count"] == healthy[0]["count"]);
    for (const std::size_t event : {1, 2}) {
        CHECK(healthy[event]["count"] >= 100'000);
        CHECK(gated[event]["status"] == "counted");
        CHECK(gated[event]["count"] == 0);
    }
}

TEST_CASE(
    "a PMU that idle resets harms only events on whole CPUs, and only if the kernel does not restore them") {
    const std::string board =
        "stat -e instructions --board vexpress-a9 --set board.pmu.sleeps_after_us=1000 ";
    const auto event_of = [&](const std::string& options) {
        return report_of(board + options + " sleeper 5")["events"][0];
    };
    for (const std::string options : {"--kernel 3.4", "--kernel 4.19 -a", "--kernel 6.1 -a"}) {
        const Json event = event_of(options);
        CAPTURE(options);
        CHECK(number(event["count"]) == Approx(number(event["true_count"])).epsilon(0.005));
    }
    // Each of the four counters was loaded for 2^31 - 1 events, and reads as if it had reached their end.
    CHECK(event_of("--kernel 3.4 -a")["count"] == 4 * 2'147'483'647ULL);
    const Json awake = event_of("--kernel 3.4 -a --set board.pmu.sleeps_after_us=100000");
    CHECK(number(awake["count"]) == Approx(number(awake["true_count"])).epsilon(0.005));
}

TEST_CASE("a module's user access to the PMU does not survive idle") {
    const Scratch scratch;
    cross_compile(scratch, arm32_triplet, {"-O2", "-o", "guest", sim_guest_source("reads_registers.c")});
    const Json report =
        report_of(scratch,
                  "explain --stat -e task-clock --board vexpress-a9 --set board.pmu.user_access=true "
                  "--set board.pmu.sleeps_after_us=1000 ./guest",
                  128 + SIGILL);
    REQUIRE(ids_in(report) == Ids{"pmu-state-lost"});
    CHECK(report["findings"][0]["what_if"]["exit_status"] == 0);
}

TEST_CASE("explain names and confirms what keeps perf from measuring as it was asked to") {
    const auto [ids, options] = GENERATE(table<std::string, std::string>({
        {"no-pmu", "--board virt-a53 --set board.pmu.declared=false -F 1000 noploop 0.5"},
        {"no-pmu",
         "--stat --board malta-34k --set board.pmu.declared=false -e task-clock,cycles noploop 0.1"},
        {"not-permitted", "--board virt-a53 --set kernel.perf_event_paranoid=2 -c 1000003 noploop 0.2"},
        {"not-permitted", "--stat --board imx6q --set kernel.perf_event_paranoid=2 -e cycles noploop 0.1"},
        {"counters-gated",
         "--stat --board beagleboard --set board.pmu.debug_authentication=false noploop 0.1"},
        {"counters-gated",
         "--board virt-a53 --set board.pmu.debug_authentication=false -e instructions -F 1000 noploop 0.5"},
        {"counters-gated",
         "--board imx6q --set board.pmu.debug_authentication=false -e cycles,branches -c 1000003 noploop "
         "0.2"},
        {"pmu-state-lost",
         "--stat -a --kernel 3.4 --set board.pmu.sleeps_after_us=1000 -e cycles sleeper 20"},
        {"pmu-state-lost", "-a --kernel 3.4 --set board.pmu.sleeps_after_us=1000 -c 200003 sleeper 20"},
        {"rate-lowered", "--board virt-a53 --set kernel.max_sample_rate=990 -F 4000 noploop 1"},
        {"broken-stacks", "--board virt-a53 -c 100003 --call-graph fp calls 8 200000"},
        {"broken-stacks", "--board vexpress-a9 -c 100003 -g calls 8 200000"},
        // Writing out the registers makes each sample take 6% of this period.
        {"broken-stacks pmu-paused", "--board virt-a53 -c 100003 --call-graph dwarf,64 calls 20 100000"},
    }));
    CAPTURE(options);
    const Json report = report_of("explain -N " + options);
    CAPTURE(report["findings"]);
    REQUIRE(ids_in(report) == words(ids));
    CHECK_FALSE(report["findings"][0]["evidence"].empty());
    CHECK(report["findings"][0]["what_if"]["confirmed"] == true);
    for (const Json& event : report["events"]) {
        CHECK(event["ledger"].value("unexplained", 0.0) == Approx(0).margin(1));
    }
}

TEST_CASE("only explain says what a board would lose of exact stacks") {
    const std::string run = " -N -g --board octeon -c 100003 calls 8 50000";
    CHECK(ids_in(report_of("record" + run)).empty());
    CHECK(ids_in(report_of("explain --no-rerun" + run)) == Ids{"broken-stacks"});
}

TEST_CASE("a state that does the measurement no harm is no finding") {
    const std::string options =
        GENERATE("--set board.pmu.declared=false -e cpu-clock", "--set board.pmu.debug_authentication=false",
                 "--set board.pmu.sleeps_after_us=1000 --kernel 3.4", "--set kernel.perf_event_paranoid=1",
                 "--set kernel.perf_event_paranoid=2 -e cycles:u", "--call-graph dwarf");
    CAPTURE(options);
    CHECK(ids_in(report_of("explain -N --board virt-a53 -c 1000003 " + options + " noploop 0.2")).empty());
}

TEST_CASE("explain names the cause of a refusal that makes perf give up") {
    const auto [id, options] = GENERATE(table<std::string, std::string>({
        {"not-permitted", "--set kernel.perf_event_paranoid=1 -a"},
        {"not-permitted", "--set kernel.perf_event_paranoid=3 --stat"},
        {"no-pmu", "--set board.pmu.declared=false -e instructions"},
        {"no-interrupts", "--set board.pmu.declared_interrupts=[]"},
    }));
    const CommandResult result = run_pmusim(Scratch(), words("explain -N " + options + " noploop 0.01"));
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains(" 1. " + id + ":") && Contains("Confirmed") && !Contains(" 2. "));
}

TEST_CASE("explain blames no state for a refusal that it has no part in") {
    const CommandResult result = run_pmusim(
        Scratch(), words("explain -N --set kernel.perf_event_paranoid=1 -e cycles:u noploop 0.01"));
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains("cannot count by privilege level") && !Contains("not-permitted"));
}

TEST_CASE("the ledger balances with a delay, an overwritten ring, group reads and copies of the stack") {
    const auto [options, entry] = GENERATE(table<std::string, std::string>({
        {"-D 100 -c 1000003", ""},
        {"-D 100 -F 2000", ""},
        {"-e {cycles,instructions}:S -c 1000003", ""},
        {"--overwrite -m 1 -c 200003", "overwritten"},
        {"--call-graph dwarf -m 8 -c 200003", "ring-full"},
    }));
    CAPTURE(options);
    const Json report = report_of("explain -N --board virt-a53 " + options + " noploop 0.4");
    const Json& event = report["events"][0];
    CHECK(number(event["ledger"]["unexplained"]) == Approx(0).margin(1));
    CHECK(ids_in(report) == (entry == "ring-full" ? Ids{"ring-overflow"} : Ids{}));
    const double missing = number(event["expected_samples"]) - number(event["samples"]);
    if (entry.empty()) {
        CHECK(missing == Approx(0).margin(0.05 * number(event["expected_samples"])));
    } else {
        CHECK(missing > 100);
        // The period under way at the end accounts for up to one sample.
        CHECK(number(event["ledger"][entry]) + number(event["ledger"]["pmu-paused"]) ==
              Approx(missing).margin(1));
    }
}

}  // namespace
}  // namespace pmusim::test
