// These tests cover the true profile and the skid of a recording.

#include <catch2/catch.hpp>

#include "base/bits.hpp"
#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

Json first_event(const Scratch& scratch, const std::string& line) {
    return report_of(scratch, "record -N " + line).at("events").at(0);
}

Json first_event(const std::string& line) {
    return first_event(Scratch(), line);
}

Json row_of(const Json& event, const std::string& function) {
    for (const Json& row : event.at("profile")) {
        if (row.at("function") == function) {
            return row;
        }
    }
    throw Error("the profile has no {}:\n{}", function, event.dump());
}

u64 sum_of(const Json& rows, const char* field) {
    u64 sum = 0;
    for (const Json& row : rows) {
        sum += row.at(field).get<u64>();
    }
    return sum;
}

void build_falls_through(const Scratch& scratch) {
    build_static_guest(scratch, arm64_triplet, sim_guest_source("falls_through.S"), {"-nostdlib"});
}

}  // namespace

TEST_CASE("each function's true count is that of its own instructions in every engine") {
    constexpr u64 turns = 100'000;
    const Scratch scratch;
    build_falls_through(scratch);
    const std::string engine = GENERATE("auto", "blocks", "step");
    const Json event = first_event(scratch, "-g -e instructions:u -c 100003 --engine " + engine + " ./guest");
    CHECK(event.at("profile").size() == 3);
    CHECK(row_of(event, "_start").at("true_count") == 2 + 3 * turns + 3);
    CHECK(row_of(event, "first").at("true_count") == 2 * turns);
    CHECK(row_of(event, "second").at("true_count") == 4 * turns);
}

TEST_CASE("the skid starts at the very instruction that ends the period") {
    // A turn has nine instructions, and two come before the first. So each period ends with the seventh of a
    // turn, which is the return.
    const Scratch scratch;
    build_falls_through(scratch);
    const Json event = first_event(scratch, "-e instructions:u -c 450000 ./guest");
    const Json& path = event.at("skid").at("paths").at(0);
    CHECK(path.at("overflow").at("function") == "second");
    CHECK(path.at("overflow").at("offset") == 12);
    CHECK(row_of(event, "second").at("overflows") == event.at("samples"));
}

TEST_CASE("the skid leads from the overflow to the sampled instruction") {
    // In the order in which they run, from the one after the return.
    const std::vector<std::pair<std::string, u64>> turn = {{"_start", 12}, {"_start", 16}, {"_start", 8},
                                                           {"first", 0},   {"first", 4},   {"second", 0},
                                                           {"second", 4},  {"second", 8},  {"second", 12}};
    const Scratch scratch;
    build_falls_through(scratch);
    const Json skid = first_event(scratch, "-e instructions:u -c 540000 ./guest").at("skid");
    REQUIRE(skid.at("samples") == 1);
    const auto& [function, offset] = turn[skid.at("instructions").at("least").get<u64>() % turn.size()];
    CHECK(skid.at("paths").at(0).at("sampled").at("function") == function);
    CHECK(skid.at("paths").at(0).at("sampled").at("offset") == offset);
}

TEST_CASE("a slower interrupt controller adds its latency to the skid") {
    const auto least_skid = [](int nanoseconds) -> double {
        return first_event(
            fmt::format("--board vexpress-a9 -c 100003 --set board.cpu_mhz=1000 --set "
                        "board.gic.latency_ns={} noploop 0.02",
                        nanoseconds))["skid"]["cycles"]["least"];
    };
    CHECK(least_skid(1050) - least_skid(50) == Approx(1000).margin(3));
}

TEST_CASE("a profile adds up to its event's true count and samples") {
    const std::string board = GENERATE("pandaboard", "beagleboard", "virt-a53", "octeon", "malta-34k");
    const std::string line =
        GENERATE("-e cycles,instructions system-calls 5000", "-a sleeper 3",
                 "-e page-faults,context-switches -c 1 sleeper 3", "-m 1 -g -c 20011 noploop 0.01");
    CAPTURE(board, line);
    const Json report = report_of(fmt::format("record -N --board {} {}", board, line));
    for (const Json& event : report.at("events")) {
        const Json& skid = event.at("skid");
        CHECK(sum_of(event.at("profile"), "true_count") == event.at("true_count"));
        CHECK(sum_of(event.at("profile"), "samples") == event.at("samples"));
        CHECK(sum_of(skid.at("cycles").at("bins"), "samples") == skid.at("samples"));
        CHECK(sum_of(event.at("profile"), "overflows") ==
              skid.at("samples").get<u64>() + skid.at("before_overflow").get<u64>());
    }
}

TEST_CASE("a profile keeps to the levels that its event asks for") {
    const Json events =
        report_of("record -N --board virt-a53 -e cycles:u,cycles:k system-calls 5000").at("events");
    for (const auto& [event, level] : {std::pair(events.at(0), "user"), std::pair(events.at(1), "kernel")}) {
        CHECK(sum_of(event.at("profile"), "true_count") == event.at("true_count"));
        for (const Json& row : event.at("profile")) {
            CHECK((row.at("level") == level || row.at("true_count") == 0));
        }
    }
}

TEST_CASE("the true profile of a clock has the time that the CPUs slept") {
    const Json event = first_event("--board vexpress-a9 -a -e cpu-clock -F 100 noploop 1");
    const Json& idle = event.at("profile").at(0);
    CHECK(idle.at("level") == "kernel");
    CHECK(idle.at("true_share").get<double>() == Approx(0.75).margin(0.02));
    CHECK(idle.at("sampled_share").get<double>() == Approx(0.75).margin(0.02));
    CHECK(sum_of(event.at("profile"), "true_count") ==
          Approx(event.at("true_count").get<double>()).epsilon(1e-4));
    CHECK(event.at("skid").at("samples") == 0);
}

TEST_CASE("the true profile names C++ functions and those of libraries") {
    const Scratch scratch;
    scratch.write("work.cpp", R"(#include <cstdlib>
        namespace space { __attribute__((noipa)) int work(int seed) { return seed + std::rand(); } }
        int main() { for (int turn = 0; turn < 1000; ++turn) space::work(turn); })");
    cross_compile_cxx(scratch, arm32_triplet, words("-O2 -o work work.cpp"));
    const Json event = first_event(scratch, "./work");
    CHECK(row_of(event, "space::work(int)").at("object") == "work");
    CHECK(row_of(event, "random_r").at("object") == "libc.so.6");
    CHECK(row_of(event, "[plt]").at("true_count") > 1000);
}

TEST_CASE("record --truth prints the profile and the skid and changes no result") {
    const Scratch scratch;
    const std::string options = " -N -c 100003 split 5";
    CHECK(report_of(scratch, "record --truth" + options) == report_of(scratch, "record" + options));
    CHECK_THAT(run_pmusim(scratch, words("record --truth" + options)).err,
               Contains("True and sampled profile of 'cycles'") && Contains("overflowed at"));
    CHECK_THAT(run_pmusim(scratch, words("record" + options)).err, !Contains("True and sampled"));
}

}  // namespace pmusim::test
