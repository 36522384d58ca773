// The real perf reads what `pmusim record` writes.

#include <map>
#include <regex>
#include <sstream>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/pmusim.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Counts = std::map<std::string, int>;

struct PerfSession {
    void compile_guest() const {
        build_static_guest(scratch, arm32_triplet, sim_guest_source("mixed_states.c"), {"-O2", "-g"});
    }

    void record(Arguments arguments) {
        arguments.insert(arguments.begin(), {"record", "--json", "run.json"});
        const CommandResult result = run_pmusim(scratch, arguments);
        INFO(result.err);
        REQUIRE(result.status == 0);
        run = nlohmann::json::parse(read_file(scratch.path("run.json")));
    }

    int recorded(const char* kind) const { return run.at("records").at(kind); }

    CommandResult perf_with_warnings(Arguments arguments) const {
        arguments.insert(arguments.begin(), "perf");
        return run_checked(scratch, arguments);
    }

    // perf's status is 0 whatever it thinks of a file.
    std::string perf(const Arguments& arguments) const {
        const CommandResult result = perf_with_warnings(arguments);
        CAPTURE(arguments);
        CHECK(result.err == "");  // NOLINT(readability-container-size-empty): shows the warning
        return result.out;
    }

    /// Returns how many samples `perf script` shows with each value of the last of `fields`.
    Counts samples_by(const std::string& fields) const {
        Counts counts;
        std::istringstream lines(perf({"script", "-F", fields}));
        for (std::string line; std::getline(lines, line);) {
            line.erase(line.find_last_not_of(' ') + 1);
            ++counts[line.substr(line.rfind(' ') + 1)];
        }
        return counts;
    }

    /// Returns the number of records of a kind over all events, as `perf report --stats` counts them.
    int records_read(const std::string& kind) const {
        const std::string statistics = perf({"report", "--stats"});
        std::smatch match;
        return std::regex_search(statistics, match, std::regex(" " + kind + " events: +(\\d+)"))
                   ? std::stoi(match[1])
                   : 0;
    }

    void expect_no_warning() const {
        perf({"report", "--stdio"});
        perf({"script"});
        perf({"annotate", "--stdio"});
    }

    Scratch scratch;
    nlohmann::json run;
};

/// Returns the number that starts the first line in which `pattern` follows it.
double percent_before(const std::string& text, const std::string& pattern) {
    std::smatch match;
    INFO(text);
    REQUIRE(std::regex_search(text, match, std::regex(R"(\n +(\d+\.\d\d)[^\n]*)" + pattern)));
    return std::stod(match[1]);
}

}  // namespace

TEST_CASE_METHOD(PerfSession, "perf names ARM and Thumb and library and kernel code in a static program") {
    compile_guest();
    record({"-c", "100003", "./guest"});
    expect_no_warning();
    CHECK(records_read("SAMPLE") == recorded("sample"));
    CHECK(records_read("EXIT") == 1);
    CHECK(samples_by("comm") == Counts{{"guest", recorded("sample")}});

    Counts symbols = samples_by("ip,sym");
    CHECK_FALSE(symbols.contains("[unknown]"));
    CHECK(symbols["strlen"] > 0);
    CHECK(symbols["in_thumb"] >= 10);
    CHECK(symbols["in_arm"] == Approx(3 * symbols["in_thumb"]).margin(4));
    CHECK_THAT(perf({"report", "--stdio"}), Contains("[k] vector_swi"));
}

TEST_CASE_METHOD(PerfSession, "perf annotate puts the samples on the loop in both instruction sets") {
    compile_guest();
    record({"-c", "100003", "./guest"});
    for (const char* function : {"in_arm", "in_thumb"}) {
        const std::string listing = perf({"annotate", "--stdio", function});
        CHECK(percent_before(listing, ": +subs") + percent_before(listing, ": +bne") ==
              Approx(100).margin(0.02));
    }
}

TEST_CASE_METHOD(PerfSession, "perf report finds the known split of a built-in workload") {
    const auto* const board = GENERATE("pandaboard", "vexpress-a9");
    record({"--board", board, "-c", "1000003", "split"});
    expect_no_warning();
    const std::string report = perf({"report", "--stdio"});
    for (const auto& [function, percent] : Counts{
             {"fifty_percent", 50}, {"thirty_percent", 30}, {"fifteen_percent", 15}, {"five_percent", 5}}) {
        CHECK(percent_before(report, function) == Approx(percent).margin(2));
    }
    CHECK_THAT(perf({"report", "--header-only"}),
               Contains(std::string("hostname : ") + board) && Contains("arch : armv7l"));
}

TEST_CASE_METHOD(PerfSession, "perf tells several events apart") {
    const auto* const events = GENERATE("cycles,instructions,r0c", "{cycles,instructions},r0c");
    record({"-e", events, "-c", "1000003", "dummy-loop", "50000000"});
    expect_no_warning();
    Counts expected;
    for (const nlohmann::json& event : run.at("events")) {
        expected[event.at("name").get<std::string>() + ":"] = event.at("samples");
    }
    CHECK(expected.size() == 3);
    CHECK(samples_by("event") == expected);
}

TEST_CASE_METHOD(PerfSession, "perf reads the recordings of the half-rate kernel") {
    record({"--kernel", "3.3-rc1", "-F", "1000", "noploop", "1"});
    expect_no_warning();
    CHECK(records_read("SAMPLE") == recorded("sample"));
    CHECK(percent_before(perf({"report", "--stdio"}), R"(noploop +\[\.\] \w)") > 90);
}

TEST_CASE_METHOD(PerfSession, "perf counts THROTTLE records and does not warn of them") {
    record({"--set", "kernel.max_sample_rate=1000", "-c", "100003", "dummy-loop", "100000000"});
    expect_no_warning();
    REQUIRE(recorded("throttle") > 0);
    CHECK(records_read("THROTTLE") == recorded("throttle"));
    CHECK(records_read("UNTHROTTLE") == recorded("unthrottle"));
}

TEST_CASE_METHOD(PerfSession, "perf counts LOST records and still names the samples") {
    record({"-m", "1", "--set", "kernel.tool.reader_delay_us=50000", "-F", "4000", "split", "30"});
    REQUIRE(recorded("lost") > 0);
    CHECK(records_read("LOST") == recorded("lost"));
    CHECK(records_read("SAMPLE") == recorded("sample"));
    const CommandResult report = perf_with_warnings({"report", "--stdio"});
    CHECK_THAT(report.err, Contains("lost " + std::to_string(recorded("lost")) + " chunks"));
    CHECK_THAT(report.out, Contains("fifty_percent"));
}

TEST_CASE_METHOD(PerfSession, "With -N perf names user code and no kernel code") {
    compile_guest();
    record({"-N", "-c", "100003", "./guest"});
    CHECK_FALSE(std::filesystem::exists(scratch.path(".debug")));
    const std::string report = perf_with_warnings({"report", "--stdio"}).out;
    CHECK_THAT(report, Contains("[.] in_thumb") && Contains("[k] 0x"));
    CHECK_FALSE(std::regex_search(report, std::regex(R"(\[k\] (?!0x))")));
}

TEST_CASE_METHOD(PerfSession, "perf finds a program given by a relative path from another folder") {
    compile_guest();
    record({"-c", "100003", "./guest"});
    std::filesystem::create_directory(scratch.path("elsewhere"));
    const CommandResult report =
        run_checked(scratch, {"env", "-C", "elsewhere", "perf", "report", "--stdio", "-i", "../perf.data"});
    CHECK_THAT(report.out, Contains("[.] in_arm"));
}

}  // namespace pmusim::test
