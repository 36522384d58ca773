// These tests cover behaviour of Linux's perf core that users meet as missing counts and samples. Figures
// called real are those of Debian's 6.1 and its perf, booted on two cores.

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

const std::string like_debian = " --board virt-a53 --set board.cpus=2 --set kernel.hz=250 ";

void build_guest(const Scratch& scratch, const std::string& name,
                 const std::string& triplet = arm64_triplet) {
    build_static_guest(scratch, triplet, sim_guest_source(name + ".c"), {"-O2", "-D_GNU_SOURCE"});
}

double running_share(const nlohmann::json& event) {
    return number(event["time_running_ns"]) / number(event["time_enabled_ns"]);
}

std::vector<std::string> statuses(const std::string& line) {
    std::vector<std::string> found;
    const nlohmann::json report = report_of(line);
    for (const nlohmann::json& event : report["events"]) {
        found.push_back(event["status"]);
    }
    return found;
}

TEST_CASE("software events take no turn in the rotation") {
    const std::string kernel = GENERATE("2.6.37", "3.4", "4.19", "6.1");
    const nlohmann::json events =
        report_of("stat --board octeon --kernel " + kernel +
                  " -e task-clock,cycles,page-faults,instructions,branches,context-switches,branch-misses "
                  "noploop 1")["events"];
    for (const int software : {0, 2, 5}) {
        CHECK(running_share(events[software]) == 1);
    }
    for (const int hardware : {1, 3, 4, 6}) {
        CHECK(running_share(events[hardware]) == Approx(0.5).margin(0.02));
    }
}

TEST_CASE("a software event in a hardware group is multiplexed with it") {
    const nlohmann::json events =
        report_of("stat --board virt-a53 -e {task-clock,r01,r02,r03,r04},{r05,r06,r07,page-faults} noploop 1")
            ["events"];
    for (const nlohmann::json& event : events) {
        CHECK(running_share(event) == Approx(0.5).margin(0.02));
    }
    // The MIPS driver finds no counter for a software event.
    CHECK(statuses("stat --board octeon -e {task-clock,cycles} short-job")[1] == "not supported");
}

TEST_CASE("of the software events only the clocks are throttled") {
    const Scratch scratch;
    build_guest(scratch, "stirs_the_kernel");
    const std::string limited = "record --set kernel.max_sample_rate=1000" + like_debian;
    const nlohmann::json faults = report_of(scratch, limited + "-e page-faults -c 1 ./guest faults 10000");
    CHECK(faults["records"]["throttle"] == 0);
    CHECK(faults["records"]["sample"] == faults["events"][0]["true_count"]);
    CHECK(number(faults["records"]["sample"]) == Approx(10'019).epsilon(0.01));

    const nlohmann::json switches =
        report_of(scratch, limited + "-e context-switches -c 1 ./guest ping-pong 500");
    CHECK(switches["records"]["throttle"] == 0);
    CHECK(number(switches["records"]["sample"]) == Approx(1000).epsilon(0.01));
    CHECK(report_of(scratch, limited + "-e task-clock -c 100000 noploop 0.1")["records"]["throttle"] >= 24);
}

TEST_CASE("a clock is throttled on an idle CPU, which seldom ticks") {
    const Scratch scratch;
    build_guest(scratch, "stirs_the_kernel");
    constexpr int seeds = 7;
    double samples = 0;
    double throttles = 0;
    for (int seed = 1; seed <= seeds; ++seed) {
        const std::string record = "record -a -e cpu-clock --seed " + std::to_string(seed) + like_debian;
        const nlohmann::json fast = report_of(scratch, record + "./guest sleep 2")["records"];
        samples += number(fast["sample"]) / seeds;
        throttles += number(fast["throttle"]) / seeds;
        const nlohmann::json slow = report_of(scratch, record + "-F 99 ./guest sleep 10")["records"];
        CHECK(slow["throttle"] == 0);
        CHECK(number(slow["sample"]) == Approx(2 * 99 * 10).margin(2));
    }
    // One real run gave these, of 16,000 due. Each of its few ticks is worth a tenth of them.
    CHECK(samples == Approx(4160).epsilon(0.25));
    CHECK(throttles == Approx(11).margin(3));
}

TEST_CASE("a short sleep loses no tick under 6.1, and may under an older kernel") {
    const Scratch scratch;
    build_guest(scratch, "stirs_the_kernel");
    const std::string record = "record -e task-clock -F 3500 --set kernel.max_sample_rate=4000" + like_debian;
    CHECK(report_of(scratch, record + "./guest naps 200")["records"]["throttle"] == 0);
    CHECK(report_of(scratch, record + "--kernel 4.19 ./guest naps 200")["records"]["throttle"] > 0);
}

TEST_CASE("an overflow on the way to a switch loses its sample, unless the tasks swap their events") {
    const Scratch scratch;
    build_guest(scratch, "stirs_the_kernel");
    const nlohmann::json own = nlohmann::json::parse(
        run_pmusim(scratch, words("run" + like_debian + "./guest watched-ping-pong 5000")).out);
    // The real kernel gave 477 of 658.
    CHECK(number(own[0]) == Approx(658).epsilon(0.15));
    CHECK(number(own[1]) / number(own[0]) == Approx(477.0 / 658).margin(0.08));

    const std::string record = "record -c 100003" + like_debian;
    const nlohmann::json alone = report_of(scratch, record + "-i ./guest ping-pong 5000")["events"][0];
    const double missing = number(alone["expected_samples"]) - number(alone["samples"]);
    CHECK(missing > 0.15 * number(alone["expected_samples"]));
    CHECK(number(alone["ledger"]["lost-at-switch"]) == Approx(missing).epsilon(0.1));

    const nlohmann::json both = report_of(scratch, record + "./guest ping-pong 5000")["events"][0];
    CHECK(number(both["ledger"]["lost-at-switch"]) <= 1);
}

TEST_CASE("perf reads none of a group that has lost a member, and stops at a leader that is refused") {
    std::vector<std::string> expected(6, "not counted");
    expected.insert(expected.end(), {"not supported", "counted"});
    CHECK(statuses("stat --board virt-a53 -e {r01,r02,r03,r04,r05,r06,r07},cycles short-job") == expected);

    const Scratch scratch;
    const CommandResult result =
        run_pmusim(scratch, words("stat --board virt-a53 -e {LLC-loads,cycles} short-job"));
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Catch::Contains("cannot count 'LLC-loads', which leads a group"));
}

TEST_CASE("a CPU's group with a disabled leader can be too large ever to count") {
    CHECK(statuses("stat --board virt-a53 -a -e {r01,r02,r03,r04,r05,r06,r07} short-job") ==
          std::vector<std::string>(7, "not counted"));
}

TEST_CASE("after one pinned group has failed, 6.1 tries no later one") {
    const std::string events =
        " -e r01:D,r02:D,r03:D,r04:D,r05:D,r06:D,r07:D,cycles:D,task-clock:D short-job";
    std::vector<std::string> expected(6, "counted");
    expected.insert(expected.end(), {"not counted", "not counted", "counted"});
    CHECK(statuses("stat --board virt-a53" + events) == expected);
    expected[7] = "counted";
    CHECK(statuses("stat --board virt-a53 --kernel 4.19" + events) == expected);
}

TEST_CASE("a fault inside a system call is the kernel's") {
    const Scratch scratch;
    build_guest(scratch, "stirs_the_kernel");
    const auto faults = [&](const std::string& work) {
        const nlohmann::json events =
            report_of(scratch, "stat -e page-faults:u,page-faults:k ./guest " + work)["events"];
        return std::pair(number(events[0]["count"]), number(events[1]["count"]));
    };
    const auto [user_before, kernel_before] = faults("read-faults 100");
    const auto [user, kernel] = faults("read-faults 200");
    CHECK(user == user_before);
    CHECK(kernel - kernel_before == 100);

    report_of(scratch, "record -e page-faults:k,context-switches -c 1 ./guest read-faults 100");
    const std::string places = run_checked(scratch, {"perf", "script", "-F", "ip,dso"}).out;
    CHECK_THAT(places, Catch::Contains("kernel") && !Catch::Contains("guest"));
}

TEST_CASE("a stock kernel gives a PMU with one shared interrupt to one CPU") {
    constexpr double cycles_of_a_core = 99.6e6;
    const auto cycles = [](const std::string& options) {
        return report_of("stat --board imx6q -e cycles " + options + " spinners 0.1")["events"][0];
    };
    CHECK(number(cycles("-a")["count"]) == Approx(cycles_of_a_core).epsilon(0.03));
    CHECK(cycles("-C 1")["status"] == "not counted");
    CHECK(running_share(cycles("")) == Approx(0.25).margin(0.01));
    for (const std::string all_cpus : {"-a --set board.pmu.rotate_affinity=true", "-a --kernel 3.4"}) {
        CHECK(number(cycles(all_cpus)["count"]) == Approx(4 * cycles_of_a_core).epsilon(0.03));
    }
}

TEST_CASE("a code that the chip lacks counts nothing, and one that the model lacks is refused") {
    const nlohmann::json events = report_of("stat --board virt-a53 -e r21,r0e,r1a,r1e short-job")["events"];
    CHECK(events[0]["count"] == 0);
    CHECK(events[1]["count"] == 0);
    CHECK(events[2]["status"] == "not supported");
    CHECK(events[3]["status"] == "not counted");
    using Statuses = std::vector<std::string>;
    CHECK(statuses("stat --board vexpress-a9 -e r19,r40 short-job") == Statuses{"counted", "not supported"});
    CHECK(statuses("stat --board octeon -e r0f short-job") == Statuses{"not supported"});
}

TEST_CASE("a raw code and a core's own name take terms") {
    const nlohmann::json events = report_of(
        "record --board virt-a53 -e r11/period=1000000/,inst_retired/period=2000000/u noploop 0.1")["events"];
    CHECK(number(events[0]["samples"]) == Approx(number(events[0]["true_count"]) / 1e6).margin(1.5));
    CHECK(number(events[1]["samples"]) == Approx(number(events[1]["true_count"]) / 2e6).margin(1.5));
}

TEST_CASE("perf_event_open gives the answers of the real kernel") {
    nlohmann::json real = nlohmann::json::parse(R"({
        "exclude_kernel": "ok", "exclude_idle": "EOPNOTSUPP", "exclude_guest": "ok", "ref-cycles": "ENOENT",
        "a code that the chip lacks": "ok", "alignment-faults": "ok", "BOOTTIME on the PMU": "EINVAL",
        "REALTIME on a clock": "ok", "deep stacks": "EOVERFLOW", "reserved field": "EINVAL",
        "rdpmc of a pair": "EOPNOTSUPP", "extended type": "ok", "rdpmc of a CPU": "EINVAL",
        "member that inherits": "EINVAL", "member with a clock": "EINVAL", "has a time when mapped": 1,
        "disabled leader": [7, 0], "samples of 300 faults": [3, 300]})");
    const Scratch scratch;
    const auto answers = [&](const std::string& triplet, const std::string& board) {
        build_guest(scratch, "opens_events", triplet);
        return nlohmann::json::parse(run_pmusim(scratch, {"run", "--board", board, "./guest"}).out);
    };
    CHECK(answers(arm64_triplet, "virt-a53") == real);
    real.update({{"exclude_kernel", "EINVAL"},
                 {"exclude_idle", "EINVAL"},
                 {"exclude_guest", "EINVAL"},
                 {"rdpmc of a pair", "ok"},
                 {"rdpmc of a CPU", "ok"}});
    CHECK(answers(arm32_triplet, "vexpress-a9") == real);
}

}  // namespace
}  // namespace pmusim::test
