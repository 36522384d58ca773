#include "tests/sim/output/visual_outputs.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include <catch2/catch.hpp>

#include "base/bits.hpp"
#include "tests/support/shell.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

const std::string all_pictures = "--html page.html --trace trace.json --vcd waves.vcd";

struct Change {
    u64 time = 0;
    u64 value = 0;
};

/// This maps each signal's dotted name to its changes.
using Waves = std::map<std::string, std::vector<Change>>;

/// Returns the signals of waves.vcd after a round trip through GTKWave's converters.
Waves waves_through_gtkwave(const Scratch& scratch) {
    run_checked(scratch, {"vcd2fst", "waves.vcd", "waves.fst"});
    std::istringstream dump(run_checked(scratch, {"fst2vcd", "waves.fst"}).out);
    std::vector<std::string> scopes;
    std::map<std::string, std::string> names;
    Waves waves;
    bool in_values = false;
    u64 time = 0;
    for (std::string line; std::getline(dump, line);) {
        const std::vector<std::string> parts = words(line);
        if (line.starts_with("$scope")) {
            scopes.push_back(parts[2]);
        } else if (line.starts_with("$upscope")) {
            scopes.pop_back();
        } else if (line.starts_with("$var")) {
            names[parts[3]] = fmt::format("{}.{}", fmt::join(scopes, "."), parts[4]);
        } else if (line.starts_with('#')) {
            time = std::stoull(line.substr(1));
            in_values = true;
        } else if (in_values && line.starts_with('b')) {
            waves[names.at(parts[1])].push_back({time, std::stoull(parts[0].substr(1), nullptr, 2)});
        } else if (in_values && !line.starts_with('$')) {
            waves[names.at(line.substr(1))].push_back({time, std::stoull(line.substr(0, 1))});
        }
    }
    return waves;
}

std::vector<u64> rises(const std::vector<Change>& line) {
    std::vector<u64> times;
    for (const Change& change : line) {
        if (change.value == 1) {
            times.push_back(change.time);
        }
    }
    return times;
}

class Trace {
public:
    explicit Trace(const Scratch& scratch)
        : events_(Json::parse(read_file(scratch.path("trace.json")))["traceEvents"]) {}

    std::vector<Json> named(const std::string& name) const {
        std::vector<Json> found;
        std::copy_if(events_.begin(), events_.end(), std::back_inserter(found),
                     [&](const Json& event) { return event["name"] == name; });
        return found;
    }

    double seconds_in(const std::string& name) const {
        double microseconds = 0;
        for (const Json& slice : named(name)) {
            microseconds += slice["dur"].get<double>();
        }
        return microseconds / 1e6;
    }

    /// Perfetto drops a slice that overlaps another without nesting, and shows a nameless track as a number.
    bool is_well_formed() const {
        std::set<int> tracks;
        for (const Json& track : named("thread_name")) {
            tracks.insert(track["tid"].get<int>());
        }
        std::map<int, double> busy_until;
        return std::all_of(events_.begin(), events_.end(), [&](const Json& event) {
            if (event["ph"] != "X") {
                return event["ph"] == "M" || tracks.contains(event["tid"]);
            }
            const double start = event["ts"];
            const double earlier_end =
                std::exchange(busy_until[event["tid"]], start + event["dur"].get<double>());
            return tracks.contains(event["tid"]) && start >= earlier_end - 1e-4;
        });
    }

private:
    Json events_;
};

Json run_on_page(const std::string& command, const std::string& rest, int status = 0) {
    const Scratch scratch;
    report_of(scratch, fmt::format("{} --html page.html {}", command, rest), status);
    return page_data(read_file(scratch.path("page.html")))["runs"][0];
}

double total(const Json& sums) {
    double sum = 0;
    for (const double amount : sums) {
        sum += amount;
    }
    return sum;
}

/// Holds the parts that an overflow reached, and the first value shown of each register.
struct Journey {
    explicit Journey(const Json& journey) {
        for (const Json& step : journey["steps"]) {
            if (!step["seconds"].is_null()) {
                parts += (parts.empty() ? "" : ", ") + step["part"].get<std::string>();
                times.push_back(step["seconds"]);
            }
            for (const Json& reading : step["registers"]) {
                registers.emplace(reading["name"],
                                  std::stoull(reading["value"].get<std::string>(), nullptr, 16));
            }
        }
    }

    std::string parts;
    std::vector<double> times;
    std::map<std::string, u64> registers;
};

}  // namespace

TEST_CASE("pictures change neither the JSON nor the recording") {
    const std::string rest = GENERATE(
        "--kernel 3.3-rc1 -F 1000 noploop 1", "--board beagleboard -F 1000 sleeper",
        "--board imx6q -F 500 --max-time 0.2 spinners 1", "--board virt-a53 -c 200003 system-calls 2000",
        "--board octeon -e cycles,instructions,branches -F 500 --max-time 0.2 spinners 1");
    INFO(rest);
    const Scratch scratch;
    const auto outputs = [&](const std::string& pictures) {
        run_pmusim(scratch, words(fmt::format("record -N --json report.json {} {}", pictures, rest)));
        return std::pair(read_file(scratch.path("report.json")), read_file(scratch.path("perf.data")));
    };
    const auto plain = outputs("");
    CHECK((outputs(all_pictures) == plain));
    CHECK(Trace(scratch).is_well_formed());
}

TEST_CASE("every command that runs a program writes every picture or none") {
    const std::string command = GENERATE("stat", "run", "explain -N");
    const Scratch scratch;
    const auto run = [&](const std::string& options) {
        return run_pmusim(scratch,
                          words(fmt::format("{} {} {} dummy-loop 100000", command, all_pictures, options)));
    };
    CHECK_THAT(run("--vcd no/waves.vcd").err, Contains("cannot write 'no/waves.vcd'"));
    CHECK_THAT(run("--json page.html").err, Contains("cannot be both the JSON report and the page"));
    CHECK_FALSE(std::filesystem::exists(scratch.path("page.html")));
    REQUIRE(run("").status == 0);
    CHECK(waves_through_gtkwave(scratch).contains("board.irq0"));
    CHECK(Trace(scratch).named("dummy-loop").size() == 1);
    CHECK(page_data(read_file(scratch.path("page.html")))["runs"][0]["program"][0] == "dummy-loop");
}

TEST_CASE("a picture that cannot be written to the end is an error and leaves no file") {
    const Scratch scratch;
    const CommandResult result =
        run_script(scratch, R"(ulimit -f 100; "$0" run --vcd waves.vcd noploop 100)");
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Catch::StartsWith("pmusim: cannot write 'waves.vcd'"));
    CHECK_FALSE(std::filesystem::exists(scratch.path("waves.vcd")));
}

TEST_CASE("GTKWave reads the lines and counters of a recording") {
    constexpr u64 period = 10'000'000;
    constexpr u64 gic_latency = 20'000;
    const Scratch scratch;
    const Json report = report_of(scratch, fmt::format("record -N -c {} --vcd waves.vcd noploop 1", period));
    const Waves waves = waves_through_gtkwave(scratch);
    const std::vector<u64> overflows = rises(waves.at("board.pmu_irq0"));
    REQUIRE(overflows.size() == report["pmu_interrupts"]);
    CHECK(rises(waves.at("board.cti_irq0")) == overflows);
    CHECK(std::ranges::count(rises(waves.at("board.irq0")), overflows[1] + gic_latency) == 1);
    CHECK(rises(waves.at("board.pmu_irq1")).empty());
    CHECK(rises(waves.at("board.timer_irq0")).size() >= 128);

    const std::vector<Change>& cycles = waves.at("board.pmu0.PMCCNTR");
    CHECK(cycles[1].value == bit(32) - period);
    const auto wrapped = std::ranges::find(cycles, overflows[1], &Change::time);
    REQUIRE(wrapped != cycles.end());
    CHECK(wrapped->value < 1000);
    CHECK(std::prev(wrapped)->value >= bit(32) - period);
}

TEST_CASE("a trace has every sample and interrupt and period") {
    const Scratch scratch;
    const Json report = report_of(scratch, "record -N -F 200 --trace trace.json noploop 1");
    const Trace trace(scratch);
    CHECK(trace.named("sample").size() == report["records"]["sample"]);
    CHECK(trace.named("PMU interrupt 33").size() == report["pmu_interrupts"]);
    CHECK(trace.named("tick").size() >= 128);
    CHECK(trace.seconds_in("noploop") == Approx(1).epsilon(0.01));
    CHECK(trace.named("period").back()["args"]["events"].get<double>() == Approx(1008e6 / 200).epsilon(0.05));
}

TEST_CASE("a trace shows threads on their CPUs and events that are throttled or multiplexed") {
    const Scratch scratch;
    const Json counted = report_of(scratch,
                                   "stat --board octeon -e cycles,instructions,branches --trace trace.json "
                                   "--html page.html spinners 1 2");
    double waiting = 0;
    for (const Json& event : counted["events"]) {
        waiting += (event["time_enabled_ns"].get<double>() - event["time_running_ns"].get<double>()) / 1e9;
    }
    CHECK(Trace(scratch).seconds_in("multiplexed out") == Approx(waiting).epsilon(0.02));
    std::set<int> cpus;
    for (const Json& slice : Trace(scratch).named("spinners")) {
        cpus.insert(slice["pid"].get<int>());
    }
    CHECK(cpus.size() == 2);

    const Json timeline = page_data(read_file(scratch.path("page.html")))["runs"][0]["timeline"];
    double bins_waiting = 0;
    for (const Json& event : timeline["events"]) {
        bins_waiting += total(event["waiting"]);
    }
    CHECK(bins_waiting * timeline["bin_seconds"].get<double>() == Approx(waiting).epsilon(0.02));

    const Json sampled = report_of(
        scratch, "record -N -c 100000 --set kernel.max_sample_rate=1000 --trace trace.json noploop 1");
    CHECK(Trace(scratch).named("throttled").size() == sampled["records"]["throttle"]);
    CHECK(Trace(scratch).seconds_in("throttled") > 0.8);
}

TEST_CASE("a scenario's pictures have all its runs") {
    const Scratch scratch;
    scratch.write("two.toml", small_scenario);
    const Json plain = report_of(scratch, "scenario two.toml");
    CHECK(report_of(scratch, "scenario two.toml " + all_pictures) == plain);
    const std::size_t samples = plain["runs"][0]["figures"][0]["by_seed"][0];

    const Waves waves = waves_through_gtkwave(scratch);
    CHECK(rises(waves.at("run1_pandaboard__record__F_100.cti_irq0")).size() == samples);
    CHECK(waves.at("run2_malta_34k__stat__e_cycles.irq0").size() > 250);
    const Trace trace(scratch);
    CHECK(trace.is_well_formed());
    CHECK(trace.named("sample").size() == samples);
    CHECK(trace.seconds_in("noploop") == Approx(2).epsilon(0.02));
    CHECK(page_data(read_file(scratch.path("page.html")))["runs"][1]["report"]["board"] == "malta-34k");
}

TEST_CASE("the page's series add up to the report") {
    const Json run = run_on_page("record", "-N -F 300 --set kernel.tick.drop_probability=0.2 noploop 1");
    const Json& event = run["report"]["events"][0];
    const Json& series = run["timeline"]["events"][0];
    CHECK(total(series["samples"]) == event["samples"]);
    CHECK(total(series["true_events"]) == Approx(event["true_count"].get<double>()).epsilon(0.001));
    std::set<long> ticks_apart;
    for (const Json& range : run["timeline"]["tick_spacing"]) {
        ticks_apart.insert(std::lround(range[3].get<double>() * 128));
    }
    CHECK(*ticks_apart.begin() == 1);
    CHECK(ticks_apart.contains(2));
}

TEST_CASE("one overflow is followed along each board's own path") {
    using Registers = std::map<std::string, u64>;
    constexpr u64 cycle_counter = bit(31);
    const auto [board, path, registers] = GENERATE_COPY(table<std::string, std::string, Registers>({
        {"pandaboard",
         "CTI 0, GIC",
         {{"PMOVSR", cycle_counter},
          {"CTITRIGINSTATUS", bit(1)},
          {"CTITRIGOUTSTATUS", bit(6)},
          {"GICD_ISPENDR1", bit(1)}}},
        {"vexpress-a9", "GIC", {{"PMOVSR", cycle_counter}, {"GICD_ISPENDR2", bit(92 - 64)}}},
        {"imx6q", "OR gate, GIC", {{"GICD_ISPENDR3", bit(126 - 96)}}},
        {"beagleboard", "INTC", {{"PENDING_IRQ0", bit(3)}}},
        {"virt-a53", "GIC", {{"PMOVSCLR_EL0", cycle_counter}, {"GICD_ISPENDR0", bit(23)}}},
        {"octeon", "CP0 0", {{"Cause", bit(26)}}},
        {"malta-34k", "CP0 0", {{"Cause", bit(26)}}},
    }));
    INFO(board);
    const Json journeys =
        run_on_page("record", fmt::format("-N --board {} -c 5000003 noploop 1", board))["journeys"];
    REQUIRE(journeys.size() == 1);
    const Journey journey(journeys[0]);
    CHECK_THAT(journey.parts,
               Catch::StartsWith(fmt::format("Driver, Counter, PMU 0, {}, CPU 0, Kernel, Driver", path)) &&
                   Catch::EndsWith("Driver, Sample"));
    CHECK(std::ranges::is_sorted(journey.times));
    for (const auto& [name, bits] : registers) {
        INFO(name);
        CHECK((journey.registers.at(name) & bits) == bits);
    }
}

TEST_CASE("an overflow that is never served is followed to where it stops") {
    const auto [fault, last_part, culprit] = GENERATE(table<std::string, std::string, std::string>({
        {"kernel.defects.cti_lost_in_idle=true", "PMU 0", "CTICONTROL"},
        {"board.pmu.declared_interrupts=[100,101]", "GIC", "GICD_ISENABLER1"},
    }));
    const Json journeys =
        run_on_page("record", fmt::format("-N -c 5000003 --set {} noploop 1", fault))["journeys"];
    REQUIRE(journeys.size() == 1);
    CHECK(journeys[0]["served"] == false);
    CHECK_THAT(Journey(journeys[0]).parts, Catch::EndsWith(last_part));
    CHECK(Journey(journeys[0]).registers.at(culprit) == 0);
}

TEST_CASE("an overflow that was stranded is shown before one that was served") {
    const Json journeys = run_on_page("record",
                                      "-N -c 1000000 --set kernel.defects.cti_lost_in_idle=true "
                                      "--set kernel.driver.cti_setup=first-use sleeper")["journeys"];
    REQUIRE(journeys.size() == 2);
    CHECK(Journey(journeys[0]).registers.at("CTICONTROL") == 0);
    CHECK(Journey(journeys[1]).registers.at("CTICONTROL") == 1);
}

}  // namespace pmusim::test
