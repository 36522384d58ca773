// These tests cover what the page is given to show, checked without a browser.

#include <regex>

#include <catch2/catch.hpp>

#include "base/random.hpp"
#include "sim/analysis/step_series.hpp"
#include "tests/sim/output/visual_outputs.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

Json journeys_of(const std::string& options) {
    const Scratch scratch;
    report_of(scratch, "record -N --html page.html " + options);
    return page_data(read_file(scratch.path("page.html")))["runs"][0]["journeys"];
}

/// Returns the number that follows `lead` in a step's text.
u64 number_after(const Json& step, const std::string& lead) {
    const std::string text = step["text"];
    std::smatch match;
    INFO(text);
    REQUIRE(std::regex_search(text, match, std::regex(lead + " ([0-9,]+)")));
    std::string digits = match[1];
    std::erase(digits, ',');
    return std::stoull(digits);
}

}  // namespace

TEST_CASE("each event has its own overflow which agrees with its sample") {
    const std::string board = GENERATE("pandaboard", "beagleboard", "virt-a53", "octeon", "malta-34k");
    const std::string rate = GENERATE("-F 100", "-c 1000003");
    CAPTURE(board, rate);
    const Json journeys =
        journeys_of(fmt::format("--board {} {} -e cycles,instructions noploop 0.5", board, rate));
    REQUIRE(journeys.size() == 2);
    for (const auto& [event, name] : {std::pair{0, "cycles"}, {1, "instructions"}}) {
        CHECK(journeys[event]["event"] == event);
        const Json& steps = journeys[event]["steps"];
        const std::string first = steps.front()["text"];
        CHECK_THAT(steps.back()["text"], Contains(fmt::format("a sample of {} ", name)));
        const u64 period = number_after(steps.back(), "ended:");
        const u64 loaded = number_after(steps.front(), "after");
        CHECK(period ==
              (first.ends_with("a whole period.") ? loaded : number_after(steps.front(), "period of")));
        CHECK(loaded <= period);
        for (const Json& step : steps) {
            for (const Json& reading : step["registers"]) {
                CHECK_FALSE(reading["meaning"].get<std::string>().empty());
            }
        }
    }
}

TEST_CASE("a load by the tick is said to resume a period and the PMU's registers are decoded") {
    const Json arm = journeys_of("-F 50 noploop 1").at(0)["steps"];
    CHECK_THAT(arm[0]["text"], Contains("began earlier"));
    const u64 count = std::stoull(arm[0]["registers"][0]["value"].get<std::string>(), nullptr, 16);
    CHECK(number_after(arm[0], "after") == bit(32) - count);
    CHECK(arm[2]["registers"][0]["meaning"] == "the overflow flag is set for the cycle counter");
    CHECK_THAT(arm[2]["registers"][2]["meaning"], Contains("counting is enabled (E); 6 event counters (N)"));

    const Json mips = journeys_of("--board octeon -c 1000003 -e instructions:u noploop 0.1").at(0)["steps"];
    CHECK_THAT(mips[1]["registers"][0]["meaning"], Contains("bit 63 is set"));
    CHECK_THAT(
        mips[2]["registers"][0]["meaning"],
        Contains("event 3; it counts in the modes user (U); its interrupt is enabled (IE); 64 bits (W)"));
}

TEST_CASE("a chained pair has one overflow that spans both its counters") {
    const Json journeys = journeys_of("--board virt-a53 -c 5000000000 -e instructions/long/ noploop 8");
    REQUIRE(journeys.size() == 1);
    const Json& steps = journeys[0]["steps"];
    CHECK(steps.front()["registers"].size() == 2);
    CHECK(static_cast<double>(number_after(steps.front(), "after")) == Approx(5e9).epsilon(1e-6));
    CHECK(number_after(steps.back(), "ended:") == 5'000'000'000);
}

TEST_CASE("a step series stays small and keeps the exact times of a large jump") {
    constexpr Picoseconds apart = 1000;
    constexpr std::size_t jump = 54'321;
    StepSeries series(64);
    Random random(1, "steps");
    for (std::size_t index = 0; index < 100'000; ++index) {
        const double value =
            (index >= jump && index < jump + 50 ? 5000 : 100) + static_cast<double>(random.next() % 5);
        series.add({index * apart, value, value});
    }
    const std::vector<StepSeries::Step>& steps = series.steps();
    CHECK(steps.size() <= 64);
    const auto high =
        std::ranges::find_if(steps, [](const StepSeries::Step& step) { return step.most > 1000; });
    CHECK(high->from == jump * apart);
    const auto low =
        std::find_if(high, steps.end(), [](const StepSeries::Step& step) { return step.least < 1000; });
    CHECK(low->from == (jump + 50) * apart);
    CHECK(low->most < 1000);
}

}  // namespace pmusim::test
