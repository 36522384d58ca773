// These tests cover what guests share with each other and with the host's processes: locks, named pipes and
// streams.

#include <algorithm>
#include <csignal>
#include <sstream>

#include <catch2/catch.hpp>

#include "tests/support/pmusim.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

/// Builds guests/NAME.c as "guest" with a cross compiler, and as "native" for the host.
void build(const Scratch& scratch, const std::string& name, const std::string& triplet = arm64_triplet) {
    const std::string source = process_guest_source(name + ".c");
    build_static_guest(scratch, triplet, source, {"-D_GNU_SOURCE"});
    build_native_program(scratch, source);
}

TEST_CASE("locks and named pipes behave as under the host's Linux") {
    const std::string name = GENERATE("locks", "streams");
    const std::string triplet = GENERATE(arm64_triplet, mips32_triplet);
    CAPTURE(name, triplet);
    const Scratch scratch;
    build(scratch, name, triplet);
    const CommandResult result = run_pmusim(scratch, {"run", "--max-time", "5", "./guest"});
    CAPTURE(result.err);
    CHECK(result.status == 0);
    CHECK(result.out == run_checked(scratch, {"./native"}).out);
    CHECK(run_pmusim(scratch, {"run", "--max-time", "5", "./guest"}).err == result.err);
}

TEST_CASE("a guest's locks and those of the host's processes exclude each other") {
    const std::string kind = GENERATE("record", "open-file", "flock");
    CAPTURE(kind);
    const Scratch scratch;
    build(scratch, "locks");
    const auto outcomes = [&](const std::string& holder, const std::string& asker) {
        return run_script(scratch, "coproc " + holder + " hold " + kind + "; read -r _ <&${COPROC[0]}; " +
                                       asker + " try " + kind + "; (sleep 0.2; kill $COPROC_PID) & " + asker +
                                       " wait " + kind + "; wait")
            .out;
    };
    const std::string expected = outcomes("exec ./native", "./native");
    CHECK_THAT(expected, Contains("= -1 EAGAIN") && Contains("= 0"));
    CHECK(outcomes("exec ./native", "$0 run ./guest") == expected);
    CHECK(outcomes("exec $0 run ./guest", "./native") == expected);
}

TEST_CASE("only a record lock can be taken twice and the others are a deadlock that is named") {
    const Scratch scratch;
    build(scratch, "locks");
    CHECK(run_pmusim(scratch, {"run", "./guest", "twice", "record"}).status == 0);
    CHECK_THAT(run_pmusim(scratch, {"run", "./guest", "twice", "open-file"}).err,
               Contains("waits for ever in fcntl"));
    CHECK_THAT(run_pmusim(scratch, {"run", "./guest", "twice", "flock"}).err,
               Contains("waits for ever in flock"));
}

TEST_CASE("the release of a lock does not wake every process that waits for it") {
    const Scratch scratch;
    build(scratch, "locks");
    std::istringstream output(run_pmusim(scratch, {"run", "./guest", "queue", "100"}).out);
    int counter = 0;
    int sleeps = 0;
    output >> counter >> sleeps;
    CHECK(counter == 100);
    // Each sleeps behind another waiter, behind the holder, and with the lock.
    CHECK(sleeps <= 3 * counter);
}

TEST_CASE("a guest meets a process of the host at a named pipe") {
    const Scratch scratch;
    build(scratch, "streams");
    const std::string limit = GENERATE("", "--max-time 60");
    const CommandResult result =
        run_script(scratch, "mkfifo in out; (sleep 0.1; ./native write in >/dev/null) & $0 run " + limit +
                                " ./guest read in; " + "(sleep 0.1; wc -c <out >count) & $0 run " + limit +
                                " ./guest write out; wait");
    CHECK_THAT(result.out, Contains("STDIN_FILENO) = 300000") && Contains("sizeof buffer) = 300000"));
    CHECK(read_file(scratch.path("count")) == "300000\n");
}

TEST_CASE("timers and other threads go on while a guest waits for its input") {
    const Scratch scratch;
    build(scratch, "streams");
    const CommandResult result = run_script(
        scratch, "mkfifo in; exec 3<>in 4<in; $0 run ./guest meanwhile <&4 >ours; ./native meanwhile <&4");
    CHECK_THAT(result.out, Contains("EINTR") && Contains("usleep(20000) = 0"));
    CHECK(read_file(scratch.path("ours")) == result.out);
}

TEST_CASE("a wait for the host ends at the time limit") {
    const Scratch scratch;
    build(scratch, "streams");
    // They run side by side, since simulated time stands still for each at first.
    const CommandResult result = run_script(scratch, R"(
        mkfifo unread unwritten silent full; exec 3<>silent 4<>full
        limited() { $0 run --max-time 0.05 ./guest "$@"; echo $? >>statuses; }
        limited read unwritten & limited write unread & limited read <silent & limited write >full & wait)");
    CAPTURE(result.err);
    CHECK(read_file(scratch.path("statuses")) == "124\n124\n124\n124\n");
}

TEST_CASE("a wait for the host ends at SIGTERM") {
    const Scratch scratch;
    build(scratch, "streams");
    const std::string source = GENERATE("unwritten", "<silent");
    const CommandResult result = run_script(
        scratch, "mkfifo unwritten silent; exec 3<>silent; coproc exec $0 run --json report ./guest read " +
                     source + "; read -r _ <&${COPROC[0]}; kill $COPROC_PID; wait $COPROC_PID");
    CHECK(result.status == 128 + SIGTERM);
    CHECK_THAT(read_file(scratch.path("report")), Contains("interrupted"));
}

TEST_CASE("the speed of the process at the other end of a pipe does not show in a result") {
    const Scratch scratch;
    build(scratch, "streams");
    const auto report = [&](const std::string& delay) {
        run_script(scratch, "(sleep " + delay + "; echo) | $0 run --json in ./guest read >/dev/null; " +
                                "$0 run --json out ./guest write | (sleep " + delay + "; cat >/dev/null)");
        return read_file(scratch.path("in")) + read_file(scratch.path("out"));
    };
    CHECK(report("0") == report("0.3"));
}

TEST_CASE("children finish after the measurement has ended with the command") {
    const Scratch scratch;
    build(scratch, "orphans");
    const std::string command = GENERATE("stat -a -I 10", "record -N -a -o recording");
    const auto run = [&](const std::string& action) {
        const CommandResult result = run_script(scratch, "$0 " + command + " ./guest " + action);
        CHECK(result.status == 3);
        return result.err + (command.starts_with("record") ? read_file(scratch.path("recording")) : "");
    };
    // The arguments are equally long, so the two commands differ only after they have ended.
    const auto as_if_idle = [](std::string text) {
        for (std::size_t place = 0; (place = text.find("write", place)) != std::string::npos;) {
            text.replace(place, 5, "stand");
        }
        return text;
    };
    CHECK(as_if_idle(run("write")) == as_if_idle(run("stand")));
    const std::string lines = read_file(scratch.path("lines"));
    CHECK(std::ranges::count(lines, '\n') == 2001);
    CHECK(lines.ends_with("1999\nend\n"));
}

TEST_CASE("a child that cannot finish is named and the command's results stand") {
    const Scratch scratch;
    build(scratch, "orphans");
    const auto [arguments, reason] = GENERATE(table<std::string, std::string>(
        {{"./guest sleep", "10 simulated seconds"},
         {"--max-time 1 ./guest sleep", "--max-time"},
         {"./guest pause", "waits for ever in ppoll"},
         {"--set limits.written_mib=1 ./guest reserve", "limits.written_mib"}}));
    const CommandResult result = run_script(scratch, "$0 run --json report " + arguments);
    CHECK(result.status == 3);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, Contains("cut short: guest (process 1001)") && Contains(reason));
    CHECK_THAT(read_file(scratch.path("report")), Contains("exited"));
}

TEST_CASE("children get until the time limit if there is one") {
    const Scratch scratch;
    build(scratch, "orphans");
    const CommandResult result = run_script(scratch, "$0 run --max-time 61 ./guest sleep");
    CHECK(result.out == "woke\n");
    CHECK_THAT(result.err, !Contains("cut short"));
}

}  // namespace
}  // namespace pmusim::test
