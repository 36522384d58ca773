// The real perf reads what `pmusim record` writes.

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <sstream>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/real_perf.hpp"
#include "tests/support/report.hpp"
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

TEST_CASE_METHOD(PerfSession, "a recording has the fields that the real perf asks for") {
    // The other attributes depend on the host's architecture, or are about BPF and virtual machines.
    const auto attributes = [](const std::string& listing) {
        const std::regex compared(
            R"(\b(sample_type|read_format|inherit\w*|mmap\w*|comm\w*|task|freq|context_switch|\w*clockid|disabled|)"
            R"(enable_on_exec|write_backward|sample_stack_user|exclude_callchain_user): [\w|]+|\n)");
        std::string found;
        for (std::sregex_iterator match(listing.begin(), listing.end(), compared);
             match != std::sregex_iterator(); ++match) {
            found += match->str() + " ";
        }
        return found;
    };
    const auto outputs = real_perf_outputs("record");
    REQUIRE(outputs.size() > 10);
    for (const auto& [line, real] : outputs) {
        CAPTURE(line);
        REQUIRE(run_pmusim(scratch, words(line)).status == 0);
        CHECK(attributes(perf({"evlist", "-v"})) == attributes(real));
    }
}

TEST_CASE_METHOD(PerfSession, "perf reads the header and picks samples by their share of the time") {
    record(words("--board vexpress-a9 -F997 -e pair{cycles,instructions} --engine blocks noploop 0.1"));
    CHECK_THAT(
        perf({"report", "--header-only"}),
        Contains(
            "cmdline : pmusim record --board vexpress-a9 -F997 -e pair{cycles,instructions} noploop 0.1") &&
            Contains("cpuid : 0x00000000410fc090") &&
            Contains("pmu mappings: software = 1, armv7_cortex_a9 = 8") &&
            Contains("group: pair{cycles,instructions}"));
    const std::vector<std::string> all = words(perf({"script", "-F", "time"}));
    const std::vector<std::string> second = words(perf({"script", "-F", "time", "--time", "10%/2"}));
    const double start = std::stod(all.front());
    const double length = std::stod(all.back()) - start;
    CHECK(second.size() == Approx(20).margin(4));
    CHECK(std::stod(second.front()) == Approx(start + 0.1 * length).margin(0.0015));
    CHECK(std::stod(second.back()) == Approx(start + 0.2 * length).margin(0.0015));
    CHECK_THAT(perf({"report", "--stdio", "--time", "10%/2"}), Contains("[.] noploop"));
}

TEST_CASE_METHOD(PerfSession, "a compressed recording has the same samples in a file or a pipe") {
    const std::string rest = " -g -c 50021 split 10";
    record(words(rest));
    const std::string samples = perf({"script"});
    const auto plain_size = std::filesystem::file_size(scratch.path("perf.data"));
    REQUIRE(plain_size > 150'000);
    record(words("-z" + rest));
    CHECK(std::filesystem::file_size(scratch.path("perf.data")) < plain_size / 4);
    CHECK(perf({"script"}) == samples);
    const std::string piped = run_pmusim(scratch, words("record -z9 -o -" + rest)).out;
    CHECK(run_checked(scratch, words("perf script -i -"), piped).out == samples);
}

TEST_CASE_METHOD(PerfSession, "record --overwrite keeps the newest samples with their names") {
    record(words("-c 1000003 noploop 0.5"));
    const std::vector<std::string> all = words(perf({"script", "-F", "time"}));
    record(words("--overwrite -m 1 -c 1000003 noploop 0.5"));
    const std::vector<std::string> kept = words(perf({"script", "-F", "time"}));
    // A sample has 32 bytes, and the EXIT record 48.
    REQUIRE(kept.size() == (4096 - 48) / 32);
    CHECK(std::equal(kept.rbegin(), kept.rend(), all.rbegin()));
    CHECK(recorded("lost") == 0);
    CHECK(samples_by("ip,sym")["noploop"] > 120);
}

TEST_CASE_METHOD(PerfSession, "a ring buffer holds as many bytes as perf.data has for its records") {
    record(
        words("-m 1 --set kernel.tool.reader_delay_us=1000000 --sample-cpu --sample-identifier -c 100003 "
              "noploop 0.1"));
    const std::string dump = perf_with_warnings({"script", "-D"}).out;
    const std::regex header(R"(\[(0x\w+)\]: PERF_RECORD_(COMM|MMAP2|SAMPLE))");
    std::size_t bytes = 0;
    for (std::sregex_iterator match(dump.begin(), dump.end(), header); match != std::sregex_iterator();
         ++match) {
        bytes += std::stoul((*match)[1], nullptr, 16);
    }
    // The next sample, of 48 bytes, did not fit.
    CHECK(bytes <= 4096);
    CHECK(bytes > 4096 - 48);
}

TEST_CASE_METHOD(PerfSession, "record samples only within the windows of -D") {
    record(words("-D 10-20,50-70 -c 1008000 noploop 0.1"));
    expect_no_warning();
    CHECK(recorded("sample") == Approx(30).margin(1));
    CHECK(samples_by("ip,sym") == Counts{{"noploop", recorded("sample")}});
    CHECK(run["events"][0]["profile"][0]["true_count"].get<double>() == Approx(30.24e6).epsilon(0.01));
}

TEST_CASE_METHOD(PerfSession, "with the modifier S perf shows each member's count at the leader's samples") {
    record(words("-e {instructions,branches}:S -c 1000000 dummy-loop 5000000"));
    CHECK(run["events"][1]["samples"] == 0);
    const std::vector<std::string> fields = words(perf({"script", "-F", "period,event"}));
    REQUIRE(fields.size() == 4 * std::size_t{10});
    CHECK(fields[7] == "branches:");
    CHECK(std::stod(fields[6]) == Approx(std::stod(fields[4]) / 2).epsilon(0.01));
}

TEST_CASE_METHOD(PerfSession, "perf reads switches and data addresses and the counts of threads") {
    record(words("-n --switch-events sleeper 3"));
    CHECK(records_read("SWITCH") >= 6);
    CHECK(records_read("SAMPLE") == 0);
    record(words("-a -D 1 --switch-events sleeper 3"));
    CHECK(records_read("SWITCH_CPU_WIDE") >= 12);
    record(words("-d -e page-faults -c 1 stream 64 1"));
    CHECK(samples_by("addr").size() >= 16);
    record(words("-s -c 1000003 spinners 0.05 3"));
    CHECK(records_read("READ") >= 2);
    CHECK_THAT(perf({"report", "--stdio", "-T"}), Contains("1000") && Contains("1002"));
}

}  // namespace pmusim::test
