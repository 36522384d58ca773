// These tests cover the options of stat, record and list that come from perf.

#include <cmath>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include <catch2/catch.hpp>

#include "tests/support/real_perf.hpp"
#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Json = nlohmann::json;
using Row = std::vector<std::string>;

CommandResult run_line(const Scratch& scratch, const std::string& line, int status = 0) {
    CommandResult result = run_pmusim(scratch, words(line));
    CAPTURE(line, result.err);
    REQUIRE(result.status == status);
    return result;
}

std::string messages_of(const std::string& line, int status = 0) {
    return run_line(Scratch(), line, status).err;
}

std::vector<Row> rows_in(const std::string& text) {
    std::vector<Row> rows;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream fields(line + ";");
        Row& row = rows.emplace_back();
        for (std::string field; std::getline(fields, field, ';');) {
            row.push_back(field);
        }
    }
    return rows;
}

std::vector<Row> stat_rows(const std::string& options) {
    return rows_in(run_line(Scratch(), "stat -x; -o - " + options).out);
}

/// Returns the text with every number as "9" and every run of spaces as one space.
std::string shape_of(const std::string& text) {
    const std::string numbered = std::regex_replace(text, std::regex(R"(\d[\d,]*(\.\d+)?)"), "9");
    return std::regex_replace(std::regex_replace(numbered, std::regex(" +"), " "), std::regex(" \n"), "\n");
}

struct PerfOption {
    std::string letter;
    std::string name;
    bool takes_value = false;
};

std::vector<PerfOption> options_in_perfs_help(const Scratch& scratch, const std::string& command) {
    const CommandResult help = run_command(scratch, {"perf", command, "-h"});
    const std::regex pattern(R"(^    (?:(-\w)(?:, )?| {4})(--[\w-]+)?( <)?)");
    std::vector<PerfOption> options;
    std::istringstream lines(help.out + help.err);
    for (std::string line; std::getline(lines, line);) {
        if (std::smatch match;
            std::regex_search(line, match, pattern) && (match[1].matched || match[2].matched)) {
            options.push_back({match[1], match[2], match[3].matched});
        }
    }
    return options;
}

}  // namespace

TEST_CASE("every option in perf's help works or is refused with a reason of its own") {
    const std::string command = GENERATE("stat", "record");
    // An option gets the value 1 unless it is here, and is followed by the options that it needs.
    const std::map<std::string, std::string> values = {
        {"--event", "cycles"}, {"--output", "file"},   {"--timeout", "10"}, {"--call-graph", "dwarf"},
        {"--synth", "no"},     {"--count", "1000000"}, {"--cpu", "0"},      {"--interval-count", "1 -I 1"}};
    const std::map<std::string, std::string> needs = {{"--no-aggr", "-a"},
                                                      {"--per-core", "-a"},
                                                      {"--per-die", "-a"},
                                                      {"--per-node", "-a"},
                                                      {"--per-socket", "-a"},
                                                      {"--table", "-r 2"},
                                                      {"--all-user", "-e cpu-clock"},
                                                      {"--all-kernel", "-e cpu-clock"}};
    const Scratch scratch;
    const std::vector<PerfOption> options = options_in_perfs_help(scratch, command);
    REQUIRE(options.size() > 45);
    const std::string help = run_line(scratch, command + " --help").out;
    std::set<std::string> reasons;
    for (const auto& [letter, name, takes_value] : options) {
        const std::string value = values.contains(name) ? values.at(name) : "1";
        const CommandResult result = run_pmusim(
            scratch,
            words(fmt::format("{} {} {} {} true", command, name.empty() ? letter : name,
                              takes_value ? value : "", needs.contains(name) ? needs.at(name) : "")));
        CAPTURE(letter, name, result.err);
        if (result.status == 0) {
            CHECK_THAT(help, Contains(letter.empty() ? "  " + name : fmt::format("  {} [ {}", letter, name)));
            continue;
        }
        const std::string start =
            fmt::format("pmusim: perf's {}{} is not offered: ", letter.empty() ? "" : letter + " or ", name);
        CHECK(result.status == 125);
        REQUIRE_THAT(result.err, Catch::StartsWith(start));
        CHECK(reasons.insert(result.err.substr(start.size())).second);
    }
}

TEST_CASE("stat lays its counts out as the real perf does") {
    const auto body = [](const std::string& text) {
        CHECK_THAT(text, Catch::StartsWith("# started on "));
        return shape_of(text.substr(text.find('\n'), text.find_last_not_of('\n') - text.find('\n') + 1));
    };
    const auto outputs = real_perf_outputs("stat");
    REQUIRE(outputs.size() >= 10);
    const Scratch scratch;
    for (const auto& [line, real] : outputs) {
        CAPTURE(line);
        run_line(scratch, line);
        const std::regex machine(R"( \(pandaboard, kernel 6\.1\))");
        CHECK(body(std::regex_replace(read_file(scratch.path("counts")), machine, "")) == body(real));
    }
}

TEST_CASE("stat -r gives the mean of successive seeds and its standard error") {
    std::vector<double> counts;
    for (const int seed : {7, 8, 9}) {
        counts.push_back(
            std::stod(stat_rows(fmt::format("--seed {} -e cycles short-job", seed)).at(0).at(0)));
    }
    const double mean = (counts[0] + counts[1] + counts[2]) / 3;
    double squares = 0;
    for (const double count : counts) {
        squares += (count - mean) * (count - mean);
    }
    REQUIRE(squares > 0);
    const Row row = stat_rows("--seed 7 -r3 -e cycles short-job").at(0);
    CHECK(std::stod(row.at(0)) == std::round(mean));
    CHECK(row.at(3) == fmt::format("{:.2f}%", 100 * std::sqrt(squares / 2 / 3) / mean));
    CHECK(report_of("stat --seed 7 -r3 -e cycles short-job")["seed"] == 9);
    CHECK_THAT(messages_of("sweep --vary seed=1,2 -o rows.csv -- stat -r3 true", 125),
               Contains("vary the seed"));
}

TEST_CASE("each -d adds perf's cache events after the others") {
    CHECK(stat_rows("-d true").size() == 12);
    CHECK(stat_rows("-d -d true").size() == 18);
    const std::vector<Row> rows = stat_rows("-ddd -e cycles,instructions -e task-clock true");
    REQUIRE(rows.size() == 15);
    CHECK(rows[3][2] == "L1-dcache-loads");
    CHECK(rows[14][2] == "L1-dcache-prefetch-misses");
}

TEST_CASE("the counts of CPUs and of threads add up to the whole") {
    const auto [options, label, column] = GENERATE(table<std::string, std::string, std::size_t>({
        {"-aA", "CPU0", 1},
        {"-a --per-core", "S0-D0-C0", 2},
        {"--per-thread", "spinners-100", 1},
    }));
    const Scratch scratch;
    const Json report = report_of(
        scratch, "stat -x; -o counts --board vexpress-a9 -e instructions " + options + " spinners 0.02");
    std::vector<Row> rows = rows_in(read_file(scratch.path("counts")));
    rows.erase(rows.begin(), rows.begin() + 2);
    REQUIRE(rows.size() == 4);
    CHECK_THAT(rows[0][0], Catch::StartsWith(label));
    const double whole = number(report["events"][0]["count"]);
    double sum = 0;
    for (const Row& row : rows) {
        CHECK(std::stod(row.at(column)) == Approx(whole / 4).epsilon(0.1));
        sum += std::stod(row.at(column));
    }
    CHECK(sum == whole);
}

TEST_CASE("threads that share a CPU keep their own counts") {
    const std::vector<Row> rows = stat_rows("--board beagleboard --per-thread -e task-clock spinners 0.3 3");
    REQUIRE(rows.size() == 3);
    for (const Row& row : rows) {
        CHECK(std::stod(row.at(1)) == Approx(100).margin(15));
    }
}

TEST_CASE("a delay and a timeout bound what stat counts") {
    const std::vector<Row> delayed = stat_rows("-D 30 -e task-clock,duration_time,user_time noploop 0.1");
    CHECK(std::stod(delayed[0][0]) == Approx(70).margin(1));
    CHECK(std::stod(delayed[1][0]) == Approx(70e6).margin(1e6));
    CHECK(std::stod(delayed[2][0]) == Approx(100e6).margin(1e6));
    CHECK(std::stod(stat_rows("-D 5 --timeout 20 -e task-clock noploop 9")[0][0]) == Approx(20).margin(0.5));
    CHECK(stat_rows("-D 500 -e cycles true")[0][0] == "<not counted>");
    CHECK(stat_rows("-I 10 --interval-count 3 -e cycles noploop 0.1").size() == 3);
    const std::vector<Row> summed = stat_rows("-I 10 --summary -e instructions noploop 0.015");
    REQUIRE(summed.size() == 3);
    CHECK_THAT(summed[2][0], Contains("summary"));
    CHECK(std::stod(summed[2][1]) == std::stod(summed[0][1]) + std::stod(summed[1][1]));
}

TEST_CASE("system time is that of the kernel's work") {
    const std::vector<Row> rows =
        stat_rows("--set kernel.hz=10000 -e task-clock,user_time,system_time system-calls 20000");
    const double user = rows[1][0] == "<not counted>" ? 0 : std::stod(rows[1][0]);
    CHECK(user + std::stod(rows[2][0]) == Approx(std::stod(rows[0][0]) * 1e6).margin(50e3));
    CHECK(std::stod(rows[2][0]) > user);
}

TEST_CASE("stat --no-scale shows what the counters really counted") {
    const std::string rest = "--board octeon -e cycles,instructions,branches noploop 0.1";
    const Json event = report_of("stat " + rest)["events"][0];
    CHECK(event["raw_count"] < event["count"]);
    CHECK(stat_rows("--no-scale " + rest)[0][0] == event["raw_count"].dump());
}

TEST_CASE("stat -o replaces or extends its file and protects the program") {
    const Scratch scratch;
    CHECK(run_line(scratch, "stat -x, -e cycles -o counts true").err.empty());
    const std::string once = read_file(scratch.path("counts"));
    run_line(scratch, "stat -x, -e cycles -o counts --append true");
    CHECK(read_file(scratch.path("counts")) == once + once);
    run_line(scratch, "stat -x, -e cycles -o counts true");
    CHECK(read_file(scratch.path("counts")) == once);
    run_line(scratch, "record -N true");
    CHECK_THAT(run_line(scratch, "stat --append -o perf.data true", 125).err, Contains("is a recording"));
    CHECK_THAT(run_line(scratch, "stat -o counts --json counts true", 125).err, Contains("cannot be both"));
}

TEST_CASE("modifiers and names for the same event give the same count") {
    const std::string event =
        GENERATE("instructions:uP", "instructions:pppu", "instructions:uH", "instructions:ue",
                 "armv8_cortex_a53/inst_retired/u", "armv8_pmuv3_0/event=0x8/u", "armv8_*/r8/u",
                 "inst_retired/period=5/u", "pair{instructions,cycles}:uW", "instructions --all-user",
                 "instructions/name='a,b'/u", "armv8_pmuv3/event=inst_retired/u");
    const Json report = report_of("stat --board virt-a53 -e " + event + " dummy-loop 1000");
    CHECK(report["events"][0]["count"] == report["user_instructions"]);
}

TEST_CASE("modifiers act as they do on that PMU") {
    const auto status_of = [](const std::string& options) {
        return report_of("stat " + options + " noploop 0.1")["events"];
    };
    CHECK(status_of("--board virt-a53 -e cycles:h")[0]["count"] == 0);
    CHECK(status_of("--board virt-a53 -e cycles:I")[0]["status"] == "not supported");
    CHECK(status_of("-e cycles:H")[0]["status"] == "not supported");
    CHECK(status_of("--board malta-34k -e cpu/event=1/u")[0]["count"] > 0);
    CHECK(status_of("--board octeon -e {cycles,instructions,branches}")[0]["status"] == "not counted");
    for (const Json& event : status_of("--board octeon -e {cycles,instructions,branches}:W")) {
        CHECK(number(event["time_running_ns"]) / number(event["time_enabled_ns"]) ==
              Approx(2.0 / 3).margin(0.05));
    }
    const Json exclusive = status_of("-e cycles:e,instructions");
    CHECK(number(exclusive[0]["time_running_ns"]) / number(exclusive[0]["time_enabled_ns"]) ==
          Approx(0.5).margin(0.05));
}

TEST_CASE("options that contradict each other are refused with the reason") {
    const auto [line, cause] = GENERATE(table<std::string, std::string>({
        {"stat -A", "need -a or -C"},
        {"stat -x, -B", "cannot go with -B"},
        {"stat --all-user --all-kernel", "cannot go together"},
        {"stat --timeout 5", "from 10"},
        {"stat -r 0", "from 1"},
        {"stat -D -1", "--control"},
        {"stat -e cycles:pppp", "more than 3"},
        {"stat -e cycles/call-graph=fp/", "for 'pmusim record'"},
        {"stat -e cpu/event=1/", "no PMU 'cpu'"},
        {"record -D 20-30,10-15", "rising ranges"},
        {"record --call-graph lbr", "exact, fp and dwarf"},
        {"record --call-graph dwarf,70000", "from 1 to 65528"},
        {"record -z23", "to 22"},
        {"record -k sundial", "monotonic"},
        {"record --user-regs=x0", "there are r0 r1"},
        {"record -e cycles:S", "add -i"},
        {"explain --stat -z", "is for sampling"},
    }));
    CHECK_THAT(messages_of(line + " true", 125), Contains(cause));
}

TEST_CASE("the tool falls back as perf does") {
    const std::string limited = "record -N -F 5000 --set kernel.max_sample_rate=1000 noploop 0.1";
    CHECK_THAT(messages_of(limited), Contains("throttling from 5,000 Hz to 1,000 Hz"));
    CHECK(number(report_of(limited)["events"][0]["expected_samples"]) == Approx(100).margin(1));

    const std::string no_pmu = " --set board.pmu.declared=false noploop 0.01";
    CHECK(report_of("record -N" + no_pmu)["events"][0]["name"] == "cpu-clock");
    CHECK(report_of("stat -e cycles" + no_pmu)["events"][0]["status"] == "not supported");

    const std::string paranoid = " --board virt-a53 --set kernel.perf_event_paranoid=";
    const Json report = report_of("stat -e instructions" + paranoid + "2 dummy-loop 1000");
    CHECK(report["events"][0]["name"] == "instructions:u");
    CHECK(report["events"][0]["count"] == report["user_instructions"]);
    CHECK(report_of("record -N -D 1 --switch-events" + paranoid + "2 noploop 0.01")["events"][0]["name"] ==
          "cycles:u");
    for (const std::string& refused :
         {"stat -e cycles:k" + paranoid + "2", "stat -a" + paranoid + "1", "record" + paranoid + "3"}) {
        CHECK_THAT(messages_of(refused + " true", 125), Contains("Access to performance monitoring"));
    }
}

TEST_CASE("every event that list shows can be counted") {
    const std::string board = GENERATE("pandaboard", "virt-a53", "malta-34k", "octeon");
    std::vector<std::string> names;
    const Json listed = report_of("list hw sw cache pmu --board " + board);
    for (const Json& event : listed["events"]) {
        names.push_back(event["name"]);
    }
    REQUIRE(names.size() > 30);
    const Json counted = report_of(fmt::format("stat --board {} -e {} true", board, fmt::join(names, ",")));
    for (const Json& event : counted["events"]) {
        CAPTURE(event);
        CHECK(event["status"] != "not supported");
    }
}

TEST_CASE("list chooses and lays out events as perf does") {
    const Scratch scratch;
    const std::string real = real_perf_outputs("list sw").at(0).second;
    std::istringstream lines(real);
    const std::string everything = run_line(scratch, "list").out;
    for (std::string line; std::getline(lines, line);) {
        CHECK_THAT(everything, Contains(line));
    }
    CHECK_THAT(real, Contains("page-faults OR faults"));
    CHECK_THAT(run_line(scratch, "list cache").out, Contains("L1-dcache-loads") && !Contains("cycles"));
    CHECK_THAT(run_line(scratch, "list *TLB*").out, Contains("dTLB-load-misses") && !Contains("L1-"));
    CHECK(run_line(scratch, "list tracepoint").out.empty());
    CHECK_THAT(messages_of("list bords", 125), Contains("did you mean 'boards'"));
}

TEST_CASE("the workload sleep takes a time as sleep(1) does") {
    const auto [time, seconds] =
        GENERATE(table<std::string, double>({{"0", 0}, {".25", 0.25}, {"1.5s", 1.5}, {"0.05m", 3}}));
    CHECK(number(report_of("run sleep " + time)["simulated_seconds"]) == Approx(seconds).margin(0.002));
    CHECK_THAT(messages_of("run sleep " + time + "x", 2), Contains("usage"));
}

}  // namespace pmusim::test
