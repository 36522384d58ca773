// These tests check the perf core's behaviour through the program.

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

double running_fraction(const nlohmann::json& event) {
    return number(event["time_running_ns"]) / number(event["time_enabled_ns"]);
}

}  // namespace

TEST_CASE("a counted loop retires exactly its instructions") {
    const nlohmann::json shorter = report_of("run dummy-loop 1000000000");
    const nlohmann::json longer = report_of("run dummy-loop 2000000000");
    CHECK(number(longer["user_instructions"]) - number(shorter["user_instructions"]) == 2e9);
    CHECK(shorter["events"].empty());
    CHECK(shorter["pmu_interrupts"] == 0);
}

TEST_CASE("counts survive many wraps of a 32-bit counter") {
    const std::string kernel = GENERATE("3.3-rc1", "3.4", "6.1");
    const nlohmann::json report = report_of("stat -e cycles,instructions --kernel " + kernel + " noploop 30");
    for (const auto& event : report["events"]) {
        CHECK(number(event["true_count"]) > 30e9);
        CHECK(number(event["count"]) == Approx(number(event["true_count"])).margin(2000).epsilon(0));
        CHECK(event["time_running_ns"] == event["time_enabled_ns"]);
    }
}

TEST_CASE("a fixed period gives one sample and one interrupt for each period") {
    const nlohmann::json report = report_of("record -c 1000000 dummy-loop 500000000");
    const nlohmann::json& event = report["events"][0];
    CHECK(event["samples"] == event["raw_count"].get<long>() / 1000000);
    CHECK(number(event["expected_samples"]) == number(event["true_count"]) / 1e6);
    CHECK(report["pmu_interrupts"] == event["samples"]);
    for (const auto& line : report["interrupts"]) {
        if (line["line"] == 33) {
            CHECK(line["by_cpu"] == nlohmann::json{event["samples"], 0});
        }
    }
}

TEST_CASE("frequency mode finds its rate by the tick alone and by overflows") {
    const int rate = GENERATE(20, 1000, 10000);  // the first is too slow for the overflow path
    const nlohmann::json event = report_of(
        fmt::format("record --board vexpress-a9 --set kernel.perf.cpu_time_max_percent=0 -F {} noploop 10",
                    rate))["events"][0];
    CHECK(number(event["expected_samples"]) == Approx(rate * 10).epsilon(1e-3));
    CHECK(number(event["samples"]) == Approx(rate * 10).epsilon(0.01).margin(15));
}

TEST_CASE("throttling allows each era's number of samples a tick") {
    const auto [kernel, per_tick] =
        GENERATE(table<std::string, int>({{"3.3-rc1", 11}, {"3.4", 10}, {"6.1", 10}}));
    const nlohmann::json records =
        report_of("record --board vexpress-a9 --set kernel.max_sample_rate=1000 -c 100000 --kernel " +
                  kernel + " noploop 1")["records"];
    CHECK(number(records["throttle"]) == Approx(100).margin(1));
    CHECK(number(records["unthrottle"]) == Approx(100).margin(1));
    CHECK(number(records["sample"]) == Approx(per_tick * number(records["throttle"])).margin(per_tick));
}

TEST_CASE("the tick runs while a storm keeps the program from starting") {
    const nlohmann::json report = report_of("record --kernel 3.4 -c 100 --max-time 0.1 noploop 1", 124);
    for (const auto& line : report["interrupts"]) {
        if (line["name"] == "timer") {
            CHECK(line["by_cpu"][0] >= 12);
        }
    }
    CHECK(report["user_instructions"] == 0);
}

TEST_CASE("with one CPU nothing reschedules a throttled event of the defective kernel") {
    const nlohmann::json records =
        report_of("record --kernel 3.3-rc1 --set board.cpus=1 -c 1009213 noploop 10")["records"];
    CHECK(records["sample"] == 783);
    CHECK(records["throttle"] == 1);
    CHECK(records["unthrottle"] == 0);
}

TEST_CASE("events beyond the counters take turns and are scaled") {
    const std::string kernel = GENERATE("3.4", "6.1");
    const nlohmann::json events = report_of("stat -e r68,r68,r68,r68,r0c,r0c,r0c,r0c,task-clock --kernel " +
                                            kernel + " noploop 5")["events"];
    double counters_used = 0;
    for (int index = 0; index < 8; ++index) {
        counters_used += running_fraction(events[index]);
        CHECK(running_fraction(events[index]) > 0.6);
        CHECK(number(events[index]["raw_count"]) < 0.85 * number(events[index]["true_count"]));
        CHECK(number(events[index]["count"]) == Approx(number(events[index]["true_count"])).epsilon(0.005));
    }
    CHECK(counters_used == Approx(6));
    CHECK(running_fraction(events[8]) == 1);
}

TEST_CASE("a group counts whole or not at all and a pinned one always") {
    const nlohmann::json events =
        report_of("stat -e {r68,r0c,r04,r03},{r68,r0c,r10},r12:D noploop 2")["events"];
    CHECK(events[0]["time_running_ns"] == events[3]["time_running_ns"]);
    CHECK(events[4]["time_running_ns"] == events[6]["time_running_ns"]);
    CHECK(running_fraction(events[0]) == Approx(0.5).margin(0.01));
    CHECK(running_fraction(events[0]) + running_fraction(events[4]) == Approx(1));
    CHECK(running_fraction(events[7]) == 1);
}

TEST_CASE("stat goes on past what is refused or never gets a counter") {
    const Scratch scratch;
    const std::string line = "stat -e cycles:D,cycles,instructions:u,r40,page-faults noploop 0.1";
    const nlohmann::json events = report_of(scratch, line)["events"];
    CHECK(events[0]["status"] == "counted");
    CHECK(events[1]["status"] == "not counted");
    CHECK(events[2]["status"] == "not supported");
    CHECK(events[3]["status"] == "not supported");
    CHECK(events[4]["count"] == events[4]["true_count"]);
    CHECK(events[4]["count"] > 0);
    CHECK_THAT(run_pmusim(scratch, words(line)).err, Catch::Contains("<not supported>      instructions:u") &&
                                                         Catch::Contains("<not counted>      cycles"));
}

TEST_CASE("a slow reader loses what does not fit in the ring buffer") {
    const std::string line = "record -c 1008000 -m 1 --set kernel.tool.reader_delay_us=";
    const nlohmann::json quick =
        report_of(line + "60000 noploop 2");  // half a page holds 64 samples, or 64 ms
    CHECK(quick["dropped_records"] == 0);
    CHECK(quick["records"]["lost"] == 0);

    const nlohmann::json slow = report_of(line + "192000 noploop 2");
    CHECK(number(slow["records"]["sample"]) / number(quick["records"]["sample"]) == Approx(0.5).margin(0.03));
    CHECK(number(slow["records"]["sample"]) + number(slow["dropped_records"]) ==
          Approx(number(quick["records"]["sample"])).margin(1));
    CHECK(slow["records"]["lost"] == 7);
}

TEST_CASE("the clock events sample without the PMU") {
    const nlohmann::json report = report_of("record -e cpu-clock -F 250 --board vexpress-a9 noploop 2");
    CHECK(number(report["records"]["sample"]) == Approx(500).margin(1));
    CHECK(report["pmu_interrupts"] == 0);
}

TEST_CASE("a wrongly declared interrupt gives no samples") {
    const nlohmann::json report =
        report_of("record -c 1000000 --set board.pmu.declared_interrupts=[40,41] noploop 1");
    CHECK(report["records"]["sample"] == 0);
    CHECK(number(report["events"][0]["count"]) == Approx(1008e6).epsilon(1e-3));
}

TEST_CASE("a run depends on its seed and on nothing else") {
    const std::string line = "record --kernel 3.3-rc1 -F 100 --seed ";
    CHECK(report_of(line + "7 noploop 3") == report_of(line + "7 noploop 3"));
    CHECK(report_of(line + "7 noploop 3")["events"] != report_of(line + "8 noploop 3")["events"]);
}

}  // namespace pmusim::test
