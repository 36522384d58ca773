// Does the model's kernel cost what the booted one does, and vary as it does?

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

/// The keys have the form "EXPERIMENT FIGURE".
using Figures = std::map<std::string, double>;

Figures figures_in(const std::string& log) {
    Figures figures;
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        if (const std::vector<std::string> fields = words(line); fields.size() == 4 && fields[0] == "cost") {
            figures[fields[1] + " " + fields[2]] = std::stod(fields[3]);
        }
    }
    return figures;
}

double kernel_count(const std::string& event, const std::string& options) {
    return number(
        report_of(fmt::format("stat --board virt-a53 -e {}:k {}", event, options))["events"][0]["count"]);
}

TEST_CASE("the kernel's routines cost what they do under the booted kernel") {
    const auto [board, triplet, arguments] = GENERATE(table<std::string, std::string, std::string>({
        {"vexpress-a9", arm32_triplet, "400 250 costs inst_renamed=0x68 br_mis_pred=0x10"},
        {"virt-a53", arm64_triplet, "1200 250 costs inst_retired=0x08 br_mis_pred=0x10"},
    }));
    const Scratch scratch;
    const std::string folder = source_path("calibration/kernel-costs/");
    Arguments compile = {"-O2", "-static", "-o", "kernel-costs"};
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().extension() == ".c") {
            compile.push_back(entry.path());
        }
    }
    compile.emplace_back("-lm");
    cross_compile(scratch, triplet, compile);
    const CommandResult result =
        run_pmusim(scratch, words(fmt::format("run --board {} --set board.cpus=2 --set kernel.hz=250 --set "
                                              "kernel.max_sample_rate=25000 ./kernel-costs {}",
                                              board, arguments)));
    REQUIRE(result.status == 0);

    const Figures model = figures_in(result.out);
    const Figures real = figures_in(read_file(folder + board + ".txt"));
    REQUIRE(real.size() > 50);
    std::vector<double> spreads;
    for (const auto& [name, value] : real) {
        CAPTURE(board, name);
        if (name.ends_with(" br_mis_pred")) {
            // Routines share mixes of events, and their counts are whole numbers.
            CHECK(model.at(name) == Approx(value).epsilon(0.5).margin(15));
        } else if (name.ends_with(" spread")) {
            spreads.push_back(model.at(name) / value);
        } else if (name != "system-call cycles" && name != "system-call counted") {
            // The null system call takes the cycles that it does on chips instead.
            CHECK(model.at(name) == Approx(value).epsilon(name.ends_with(" cycles") ? 0.15 : 0.4));
        }
    }
    // A single spread rests on few runs, and on the A9 on a clock with steps of 400 cycles.
    std::ranges::sort(spreads);
    CHECK(spreads[spreads.size() / 2] == Approx(1).margin(0.35));
}

// A recording from Linux 4.0 has samples 2.2 us apart at this clock rate, and the booted 6.1 takes 2.3 us.
TEST_CASE("a sample takes the same few microseconds under every kernel") {
    const std::string kernel = GENERATE("2.6.34", "3.3-rc1", "3.4", "4.19", "6.1");
    INFO(kernel);
    const auto run = [&](const std::string& period) {
        return report_of(
            fmt::format("record -N --board virt-a53 --kernel {} --set kernel.max_sample_rate=1000000 "
                        "--set kernel.perf.cpu_time_max_percent=0 "
                        "-e instructions:u -c {} dummy-loop 10000000",
                        kernel, period));
    };
    const nlohmann::json few = run("1000000");
    const nlohmann::json many = run("20000");
    const double samples = number(many["records"]["sample"]) - number(few["records"]["sample"]);
    const double seconds = number(many["simulated_seconds"]) - number(few["simulated_seconds"]);
    CHECK(seconds / samples == Approx(2.3e-6).epsilon(0.1));
}

TEST_CASE("the seed draws a routine's cycles around their mean") {
    constexpr double calls = 10'000;
    constexpr double mean = 1000;
    const auto cycles = [](int seed, int spread) {
        // No tick comes in the run, and no other routine's draws change with this one's spread.
        return kernel_count(
            "cycles", fmt::format("--seed {} --set kernel.hz=1 --set kernel.routines.system_call.cycles=1000 "
                                  "--set kernel.routines.system_call.spread_percent={} system-calls 10000",
                                  seed, spread));
    };
    std::set<double> differences;
    for (const int seed : {1, 2, 3}) {
        const double difference = cycles(seed, 90) - cycles(seed, 0);
        differences.insert(difference);
        // That is four standard deviations of the sum.
        CHECK(std::abs(difference) < 4 * 0.9 * mean * std::sqrt(calls));
    }
    CHECK(differences.size() == 3);
    CHECK(cycles(1, 90) == cycles(1, 90));
}

// An overflow that falls into the tick is lost, and the next ones too until the routines' varying costs have
// moved it out. At 50 MHz the booted kernel's runs lose up to 14% in that way, and half of them next to
// nothing.
TEST_CASE("a rate that divides HZ does not stay in step with the tick") {
    const std::string board = GENERATE("malta-34k", "octeon", "vexpress-a9", "virt-a53");
    const int frequency = GENERATE(25, 50);
    const Scratch scratch;
    scratch.write("rates.toml", fmt::format(R"(title = "In step"
board = "{}"
kernel = "6.1"
program = ["noploop", "10"]
[[runs]]
command = "record -F {}"
set = ["kernel.hz=250"]
seeds = 9
figures = [{{ name = "share", at = "/records/sample", over = "/events/0/expected_samples", basis = "predicted" }}]
)",
                                            board, frequency));
    auto shares = report_of(scratch, "scenario rates.toml")["runs"][0]["figures"][0]["by_seed"]
                      .get<std::vector<double>>();
    CAPTURE(board, frequency, shares);
    std::ranges::sort(shares);
    CHECK(shares[shares.size() / 2] > (board == "malta-34k" ? 0.88 : 0.97));
    CHECK(shares.front() > 0.7);
}

TEST_CASE("a user's instruction mix outranks the built-in mixes and gives way to the user's own") {
    const auto mispredicts_of_a_call = [](const std::string& settings) {
        const std::string options = "--set kernel.hz=1 --set kernel.routines.system_call.instructions=1000 " +
                                    settings + " system-calls ";
        return (kernel_count("branch-misses", options + "200") -
                kernel_count("branch-misses", options + "100")) /
               100;
    };
    const std::string general = "--set kernel.instruction_mix.mispredicts=50";
    CHECK(mispredicts_of_a_call(general) == 50);
    CHECK(mispredicts_of_a_call(general + " --set kernel.mixes.system_call.mispredicts=7") == 7);
}

TEST_CASE("a mix or a file of costs that does not exist is refused by name") {
    const auto complaint = [](const std::string& assignment) {
        return run_pmusim(Scratch(), {"config", "--set", assignment}).err;
    };
    CHECK_THAT(complaint("kernel.routines.tick.mix=tock"), Contains("'tock'") && Contains("general"));
    CHECK_THAT(complaint("kernel.costs.default=cortex-a7"),
               Contains("'cortex-a7'") && Contains("cortex-a53"));
}

TEST_CASE("only the cases that were fitted to other costs have them") {
    const auto sample_cycles = [](const std::string& machine) {
        return report_of("config " + machine)["settings"]["kernel.routines.perf_output.cycles"];
    };
    const nlohmann::json measured = sample_cycles("--board vexpress-a9");
    CHECK(sample_cycles("--board pandaboard --kernel 2.6.37") == measured);
    CHECK(sample_cycles("--board pandaboard --kernel 3.3-rc1") != measured);
    CHECK(sample_cycles("--board pandaboard --kernel 4.19") == measured);
    CHECK(sample_cycles("--board malta-34k --kernel 3.4") == measured);
    CHECK(sample_cycles("--board malta-34k --kernel 2.6.37") != measured);
}

}  // namespace
}  // namespace pmusim::test
