#include <sstream>
#include <string>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "sim/diagnose/readers.hpp"
#include "tests/support/pmusim.hpp"
#include "tests/support/shell.hpp"

namespace pmusim::test {
namespace {

using namespace diagnose;
using Catch::Contains;

std::string archive_of(const std::string& name) {
    return source_path("tests/linux/probes/" + name + ".tar.gz");
}

Observations read(const std::string& bytes) {
    Observations observations;
    read_probe_archive(bytes, "probe.tar", observations);
    return observations;
}

}  // namespace

TEST_CASE("the archives from Debian's kernel give their boards' faults first, and healthy ones nothing") {
    const Scratch scratch;
    std::istringstream cases(test::read_file(source_path("tests/linux/probe_cases.tsv")));
    std::string rest;
    unsigned judged = 0;
    for (std::string name, board, expected; std::getline(cases, rest) && cases >> name >> board >> expected;
         ++judged) {
        const CommandResult result =
            run_pmusim(scratch, {"diagnose", archive_of(name), "--json", "found.json"});
        CAPTURE(name, result.out, result.err);
        const auto findings =
            nlohmann::json::parse(test::read_file(scratch.path("found.json"))).at("findings");
        std::string first = findings.empty() ? "nothing" : findings[0].at("id");
        if (expected.find('/') != std::string::npos && !findings.empty()) {
            first += "/" + findings[0].value("variant", "");
        }
        CHECK(first == expected);
        // Only the low limit has a second effect, which is that the loop is throttled.
        CHECK(findings.size() <= (name == "low-limit" ? 2U : 1U));
    }
    CHECK(judged >= 8);
}

TEST_CASE("the probe's archive gives each run's counts, samples and interrupts") {
    const Observations seen = read(test::read_file(archive_of("swapped-lines")));
    CHECK(seen.architecture == "aarch64");
    CHECK(seen.is_root == true);
    CHECK(seen.tick_hz == 250U);
    CHECK(seen.cpus.at(1).part == 0xd03U);
    CHECK(seen.sysctls.at("perf_event_max_sample_rate") == 100000);
    CHECK(seen.sysfs_pmus.value().at(0).cpus == CpuSet{0, 1});
    CHECK(seen.tree.value().pmus.at(0).interrupts.at(0).line == 149);
    CHECK(seen.tree.value().pmus.at(0).affinity == std::vector<unsigned>{0, 1});
    CHECK(seen.messages.back().subject == "armpmu_dispatch_irq");

    REQUIRE(seen.probe.size() == 6);
    CHECK(seen.probe[1].stat.counts.at(1).value == Approx(400e6 * 0.28).epsilon(0.1));
    const ProbeRun& run = seen.probe[3];
    CHECK((run.cpu == 1 && run.mode == ProbeRun::Mode::frequency && run.rate == 1000 && run.succeeded));
    CHECK(run.busy_seconds == Approx(0.27).epsilon(0.1));
    CHECK(run.sampled_event == "cycles");
    CHECK(run.records.samples == 0);
    // The storm had begun before the loop read the first copy, and ended at 100,000.
    CHECK(run.interrupts.rows.at(0).counts == std::vector<u64>{100000 - 2972, 0});
    CHECK(run.interrupts.rows.at(1).counts == std::vector<u64>{0, 0});
}

TEST_CASE("a cut, foreign or swollen archive is refused with its cause") {
    const Scratch scratch;
    const auto made_by = [&](const std::string& script) { return run_script_checked(scratch, script).out; };
    const std::string whole = test::read_file(archive_of("wrong-line"));
    CHECK_THROWS_WITH(read(made_by("gunzip <" + scratch.write("whole", whole) + " >tar; head -c 20001 tar")),
                      Contains("damaged archive"));
    CHECK_THROWS_WITH(read(made_by("tar c whole")), Contains("not an archive of the probe"));
    CHECK_THROWS_WITH(read(made_by("mkdir probe; echo format=2 >probe/system; tar cz probe")),
                      Contains("another version"));
    CHECK_THROWS_WITH(read(made_by("truncate -s 1G probe/log; tar cS probe")), Contains("far more"));
}

TEST_CASE("the probe runs on BusyBox and perf alone, keeps private things out, and leaves nothing behind") {
    const Scratch scratch;
    scratch.write("probe.sh", run_pmusim(scratch, {"probe"}).out);
    scratch.write("kernel.log",
                  "[ 1.0] iperf: private perf and pmu\n"
                  "[ 2.0] irq 9: nobody cared\n[ 2.0] [<c0>] private_irq\n[ 2.0] Disabling IRQ #9\n"
                  "[ 3.0] hw perfevents: no irqs for PMU\n");
    // The stand-in is an old perf: it knows no option that the probe can do without. A shell of Debian's
    // BusyBox would prefer its own dmesg to the other stand-in.
    scratch.write("perf", "#!/bin/sh\ncase $* in *--no-* | *-h) exit 129 ;; esac\nexec $REAL_PERF \"$@\"\n");
    run_script_checked(scratch, R"(
        mkdir bin temporary && busybox --install -s bin && rm bin/dmesg bin/sh && ln -s /bin/dash bin/sh
        printf '#!/bin/sh\ncat %s/kernel.log\n' "$PWD" >bin/dmesg && mv perf bin && chmod +x bin/dmesg bin/perf
        REAL_PERF=$(command -v perf) TMPDIR=temporary PATH=$PWD/bin sh -s -- -t 0.05 -o out.tar <probe.sh &&
            rmdir temporary && [ ! -e .debug ] && tar xf out.tar)");
    CHECK(test::read_file(scratch.path("probe/log")) == "[ 3.0] hw perfevents: no irqs for PMU\n");
    const std::string header =
        run_script_checked(scratch, "perf report --header-only -i probe/period-0.data").out;
    CHECK_THAT(header, Contains("data size") && !Contains("hostname"));

    const Observations seen = read(test::read_file(scratch.path("out.tar")));
    REQUIRE(seen.probe.size() >= 3);
    for (const ProbeRun& run : seen.probe) {
        CHECK(run.succeeded);
        CHECK(run.recording.has_value() == (run.mode != ProbeRun::Mode::count));
        CHECK((!run.recording || (run.recording->damage.empty() && run.recording->kernel_release.empty())));
    }
    CHECK_THAT(run_command(scratch, {"sh", "probe.sh", "-o", "missing/out.tar"}).err,
               Contains("cannot write"));
}

}  // namespace pmusim::test
