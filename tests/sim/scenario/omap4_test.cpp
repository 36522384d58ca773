#include <algorithm>

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

int median_samples(const std::string& options) {
    std::vector<int> samples;
    for (int seed = 1; seed <= 5; ++seed) {
        samples.push_back(report_of(fmt::format("record --kernel 3.3-rc1 --seed {} {} noploop 10", seed,
                                                options))["records"]["sample"]);
    }
    std::ranges::sort(samples);
    return samples[2];
}

std::string with_defects(bool stale_clock, bool wrap_miscount, bool throttle_never_reset) {
    return fmt::format(
        "--set kernel.defects.stale_clock={} --set kernel.defects.wrap_miscount={} "
        "--set kernel.defects.throttle_never_reset={}",
        stale_clock, wrap_miscount, throttle_never_reset);
}

}  // namespace

TEST_CASE("omap4-half-rate meets every published range") {
    struct Row {
        const char* board;
        const char* command;
        const char* figure;
        double least;
        double most;
    };
    const std::vector<Row> expected = {
        {"pandaboard", "stat -e cycles", "cycles", 10'079'156'960 * 0.998, 10'079'156'960 * 1.002},
        {"pandaboard", "stat -e cycles", "seconds", 10.0045 * 0.998, 10.0045 * 1.002},
        {"vexpress-a9", "stat -e cycles", "cycles", 4'001'163'930 * 0.998, 4'001'163'930 * 1.002},
        {"vexpress-a9", "stat -e cycles", "seconds", 10.0065 * 0.998, 10.0065 * 1.002},
        {"pandaboard", "record -F 100", "samples", 440, 620},
        {"pandaboard", "record -F 100", "interrupts", 440, 620},
        {"pandaboard", "record -F 1000", "samples", 1700, 2800},
        {"pandaboard", "record -F 1000", "samples", 8200, 9500},  // clock fixed
        {"pandaboard", "record -c 10079157", "samples", 975, 1001},
        {"pandaboard", "record -c 10079157", "THROTTLE", 1, 1},
        {"pandaboard", "record -c 10079157", "UNTHROTTLE", 1, 1},
        {"pandaboard", "record -c 1009213", "samples", 9800, 9995},
        {"pandaboard", "record -c 1009213", "THROTTLE", 12, 12},
        {"pandaboard", "record -c 1009213", "UNTHROTTLE", 12, 12},
        {"vexpress-a9", "record -F 100", "samples", 975, 995},
        {"vexpress-a9", "record -c 4001163", "samples", 995, 1001},
        {"vexpress-a9", "record -c 4001163", "THROTTLE", 0, 0},
        {"pandaboard", "record -F 100", "samples", 975, 1005},      // kernel 3.4
        {"pandaboard", "record -F 100", "samples", 440, 620},       // dropped ticks halve this
        {"pandaboard", "record -F 1000", "samples", 8000, 10'000},  // but not this
    };
    const nlohmann::json report = report_of("scenario omap4-half-rate");
    CHECK(report["accepted"] == true);
    std::size_t index = 0;
    for (const auto& run : report["runs"]) {
        for (const auto& figure : run["figures"]) {
            const Row& row = expected.at(index++);
            INFO(row.board << " " << row.command << " " << row.figure);
            CHECK(run["board"] == row.board);
            CHECK(run["command"] == row.command);
            CHECK(figure["name"] == row.figure);
            CHECK(figure["by_seed"].size() >=
                  (std::string_view(row.command).starts_with("record -F") ? 15 : 5));
            CHECK(figure["simulated"].get<double>() >= row.least);
            CHECK(figure["simulated"].get<double>() <= row.most);
        }
    }
    CHECK(index == expected.size());
}

TEST_CASE("each defect of the OMAP4 case has its own symptom and no other") {
    const bool stale_clock = GENERATE(true, false);
    const bool wrap_miscount = GENERATE(true, false);
    const bool throttle_never_reset = GENERATE(true, false);
    const std::string defects = with_defects(stale_clock, wrap_miscount, throttle_never_reset);
    INFO(defects);

    const int at_100_hz = median_samples("-F 100 " + defects);
    CHECK((stale_clock ? at_100_hz < 700 : at_100_hz >= 975));

    const nlohmann::json fixed_period =
        report_of("record --kernel 3.3-rc1 -c 1009213 " + defects + " noploop 10");
    CHECK(fixed_period["records"]["throttle"] == (throttle_never_reset ? 12 : 0));
    CHECK(median_samples("-c 1009213 " + defects) >= 9800);

    // The stale clock hides the miscounted wrap, as it did in 2012.
    const int at_1000_hz = median_samples("-F 1000 " + defects);
    if (stale_clock) {
        CHECK(at_1000_hz < 3200);
    } else {
        CHECK((wrap_miscount ? at_1000_hz > 8000 && at_1000_hz < 9600 : at_1000_hz >= 9950));
    }
}

TEST_CASE("a jittering tick moves the samples but keeps their number") {
    const nlohmann::json steady = report_of("record -F 100 noploop 10");
    const nlohmann::json jittery = report_of("record -F 100 --set kernel.tick.jitter_us=3000 noploop 10");
    CHECK(jittery["events"][0]["count"] != steady["events"][0]["count"]);
    CHECK(jittery["records"]["sample"].get<double>() == Approx(1000).epsilon(0.03));
}

TEST_CASE("a scenario with a figure out of range exits with 1") {
    const Scratch scratch;
    scratch.write("mine.toml", R"(title = "Mine"
board = "pandaboard"
kernel = "6.1"
program = ["noploop", "1"]
[[runs]]
command = "record -F 100"
figures = [{ name = "samples", at = "/records/sample", accept = [1, 50] }]
)");
    const CommandResult result = run_pmusim(scratch, {"scenario", "mine.toml"});
    CHECK(result.status == 1);
    CHECK_THAT(result.out, Catch::Contains("OUT OF RANGE"));
}

}  // namespace pmusim::test
