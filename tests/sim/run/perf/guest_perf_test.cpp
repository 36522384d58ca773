// These tests cover a guest's own perf_event_open on every port. The figures follow from the guest's loop.

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

constexpr double rounds = 1'000'000;
constexpr long period = 10'007;

struct Port {
    std::string board;
    std::string triplet;
    int cpus;
    /// This is set if the PMU filters by privilege level. Otherwise the kernel's branches are counted too.
    bool filters;
};

class Guest {
public:
    explicit Guest(const Port& port) : port_(port) {
        build_static_guest(scratch_, port.triplet, sim_guest_source("watches_itself.c"),
                           {"-O2", "-D_GNU_SOURCE"});
    }

    nlohmann::json run(const std::string& name, const std::string& command = "run") const {
        // The guest samples faster than the kernel would let it.
        const std::string unthrottled =
            " --set kernel.max_sample_rate=1000000 --set kernel.perf.cpu_time_max_percent=0";
        const CommandResult result = run_pmusim(
            scratch_, words(command + unthrottled + " --board " + port_.board + " ./guest " + name));
        INFO(name << result.out << result.err);
        REQUIRE(result.status == 0);
        return nlohmann::json::parse(result.out);
    }

    const Port& port() const { return port_; }
    Approx near(double branches) const { return Approx(branches).epsilon(port_.filters ? 0.002 : 0.03); }

private:
    Port port_;
    Scratch scratch_;
};

void check_counting(const Guest& guest) {
    const nlohmann::json seen = guest.run("counts");
    CAPTURE(seen);
    CHECK(seen["while_disabled"] == 0);
    CHECK(seen["bytes"] == 56);
    CHECK(seen["members"] == 2);
    CHECK(seen["branches"].get<double>() == guest.near(rounds));
    CHECK(seen["cycles"] >= rounds);
    CHECK(seen["enabled"] > 0);
    CHECK(seen["running"] == seen["enabled"]);
    CHECK(seen["ids_agree"] == 1);
    CHECK(seen["short_read"] == "ENOSPC");
    CHECK(seen["after_reset"] == 0);
    CHECK(seen["after_prctl"] == 0);
    CHECK(seen["without_leader"].get<double>() == Approx(seen["cycles"].get<double>()).epsilon(0.02));
}

void check_multiplexing(const Guest& guest) {
    const nlohmann::json seen = guest.run("multiplexes");
    CAPTURE(seen);
    CHECK(seen["percent_running"] > 5);
    CHECK(seen["percent_running"] <= 51);
    CHECK(seen["scaled"].get<double>() == Approx(1000 * rounds).epsilon(0.02));
    CHECK(seen["pinned_without_counter"] == 0);
}

void check_inheritance(const Guest& guest) {
    const nlohmann::json seen = guest.run("inherits");
    CAPTURE(seen);
    CHECK(seen["branches"].get<double>() == guest.near(6 * rounds));
    CHECK(seen["meanwhile"] > (guest.port().cpus > 1 ? 0.4 : 0.25) * rounds);
}

void check_sampling(const Guest& guest) {
    const nlohmann::json seen = guest.run("samples_while_migrating");
    CAPTURE(seen);
    // Each migration is a switch, and an overflow on the way to one loses its sample.
    const long due = seen["branches"].get<long>() / period;
    CHECK(seen["samples"] <= due);
    CHECK(seen["samples"] >= due - seen["migrations"].get<long>() / 20);
    CHECK(seen["samples"] > 300);
    CHECK(seen["published"] == seen["branches"]);
    CHECK(seen["own"] == seen["samples"]);
    CHECK(seen["in_loop"] > 0.8 * seen["samples"].get<double>());
    CHECK(seen["cpus"] == guest.port().cpus);
    CHECK(seen["migrations"] == (guest.port().cpus > 1 ? 400 : 0));
}

void check_losses(const Guest& guest) {
    const nlohmann::json seen = guest.run("overruns_its_ring");
    CAPTURE(seen);
    CHECK(seen["lost"] > 150);
    CHECK(seen["samples"].get<long>() + seen["lost"].get<long>() == seen["branches"].get<long>() / period);
}

void check_sample_fields(const Guest& guest) {
    const nlohmann::json seen = guest.run("reads_a_whole_sample");
    CAPTURE(seen);
    CHECK(seen["id_agrees"] == 1);
    CHECK(seen["age_ns"] >= 0);
    CHECK(seen["age_ns"] < 2'000'000);
    CHECK(seen["period"] == period);
    CHECK(seen["count"].get<double>() == Approx(period).epsilon(0.03));
    CHECK(seen["in_user_mode"] == 1);
}

void check_polling(const Guest& guest) {
    const nlohmann::json seen = guest.run("polls_a_child");
    CAPTURE(seen);
    CHECK(seen["samples"] == seen["branches"].get<long>() / period);
    CHECK(seen["samples"] >= 99);
    // On one CPU the parent may not run until several wake-ups have come.
    CHECK(seen["wakeups"] >= (guest.port().cpus > 1 ? 9 : 1));
    CHECK(seen["wakeups"] <= seen["samples"].get<long>() / 10);
    CHECK(seen["hung_up"] == 1);
    CHECK(seen["names"] == 1);
    CHECK(seen["maps"] >= 1);
    CHECK(seen["exits"] == 1);
}

void check_signals(const Guest& guest) {
    const nlohmann::json seen = guest.run("takes_signals");
    CAPTURE(seen);
    CHECK(seen["signals"] == seen["branches"].get<long>() / period);
    CHECK(seen["signals"] >= 99);
    CHECK(seen["before_the_last"] == 2);
    CHECK(seen["last_ones"] == 5);
    CHECK(seen["until_disabled"].get<double>() == guest.near(7 * 5 * period));
}

void check_errors(const Guest& guest) {
    CHECK(guest.run("is_refused") == nlohmann::json{{"no_attributes", "EFAULT"},
                                                    {"no_target", "EINVAL"},
                                                    {"no_such_cpu", "EINVAL"},
                                                    {"no_such_task", "ESRCH"},
                                                    {"leader_is_no_event", "EBADF"},
                                                    {"leader_on_other_cpu", "EINVAL"},
                                                    {"ring_of_three_pages", "EINVAL"},
                                                    {"refresh_without_period", "EINVAL"},
                                                    {"too_short", "E2BIG"},
                                                    {"tracepoint", "ENOENT"},
                                                    {"unmapped", "ENOENT"},
                                                    {"too_fast", "EINVAL"},
                                                    {"user_only", guest.port().filters ? "none" : "EINVAL"},
                                                    {"group_too_large", "EINVAL"}});
}

TEST_CASE("a guest that counts and samples itself gets the figures of its loop") {
    const Port port =
        GENERATE(Port{"vexpress-a9", arm32_triplet, 4, false}, Port{"pandaboard", arm32_triplet, 2, false},
                 Port{"virt-a53", arm64_triplet, 4, true}, Port{"malta-34k", mips32_triplet, 1, true},
                 Port{"octeon", mips64el_triplet, 2, true});
    CAPTURE(port.board);
    const Guest guest(port);
    for (const auto check : {check_counting, check_multiplexing, check_inheritance, check_sampling,
                             check_losses, check_sample_fields, check_polling, check_signals, check_errors}) {
        check(guest);
    }
}

TEST_CASE("a guest's events share the PMU with those of the tool and give the same in every engine") {
    const Guest guest({"virt-a53", arm64_triplet, 4, true});
    for (const std::string name : {"samples_while_migrating", "inherits", "takes_signals"}) {
        const nlohmann::json seen = guest.run(name, "record -N -e instructions:u");
        CHECK(seen == guest.run(name, "record -N -e instructions:u --engine blocks"));
        CHECK(seen == guest.run(name, "record -N -e instructions:u --engine step"));
    }
    CHECK(guest.run("inherits", "stat -a")["branches"].get<double>() == guest.near(6 * rounds));
}

}  // namespace
}  // namespace pmusim::test
