// These tests run the program with --log and --log-file.

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include <catch2/catch.hpp>

#include "tests/sim/boot/firmware.hpp"
#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

struct Line {
    std::string label;
    u64 nanoseconds = 0;
    std::string cpu;
    std::string subsystem;
    std::string level;
    std::string text;
};

/// Returns the subsystems' lines. Any other line must be one of pmusim's own messages.
std::vector<Line> parse_log(const std::string& log) {
    std::vector<Line> lines;
    std::istringstream stream(log);
    for (std::string text; std::getline(stream, text);) {
        Line line;
        if (text.starts_with('[')) {
            line.label = text.substr(1, text.find(']') - 1);
            text.erase(0, text.find(']') + 2);
        }
        if (text.starts_with("pmusim: ")) {
            continue;
        }
        std::istringstream fields(text);
        u64 seconds = 0;
        char point = 0;
        fields >> seconds >> point >> line.nanoseconds >> line.cpu >> line.subsystem;
        std::getline(fields >> std::ws, line.level, ':');
        if (!std::getline(fields >> std::ws, line.text) || point != '.') {
            FAIL("this is no line of the log: " << text);
        }
        line.nanoseconds += seconds * 1'000'000'000;
        lines.push_back(line);
    }
    return lines;
}

std::size_t count_lines(const std::vector<Line>& lines, std::string_view part) {
    return std::ranges::count_if(lines,
                                 [&](const Line& line) { return line.text.find(part) != std::string::npos; });
}

std::set<std::string> values_of(const std::vector<Line>& lines, std::string Line::* field) {
    std::set<std::string> values;
    for (const Line& line : lines) {
        values.insert(line.*field);
    }
    return values;
}

CommandResult succeed(const Scratch& scratch, const std::string& line) {
    return run_checked(scratch, joined({pmusim_path()}, words(line)));
}

std::string refusal(const Scratch& scratch, const std::string& line) {
    const CommandResult result = run_pmusim(scratch, words(line));
    CHECK(result.status == 125);
    return result.err;
}

std::string read_log(const Scratch& scratch) {
    return read_file(scratch.path("log"));
}

using Names = std::set<std::string>;

}  // namespace

TEST_CASE("The log has each sample and system call, and each CPU's times rise") {
    const Scratch scratch;
    const auto report = report_of(
        scratch,
        "record -c 100000 --log perf=trace,sched=trace,syscall=debug --log-file log system-calls 2000");
    const std::vector<Line> lines = parse_log(read_log(scratch));
    CHECK(values_of(lines, &Line::subsystem) == Names{"perf", "sched", "syscall"});
    CHECK(report["records"]["sample"] > 0);
    CHECK(report["records"]["sample"] == count_lines(lines, ": sample of task 1000 "));
    CHECK(count_lines(lines, "task 1000: getpid(") == 2000);
    CHECK(count_lines(lines, ") = 1000 (0x3e8)") == 2000);
    CHECK(count_lines(lines, "task 1000 executes 'system-calls'") == 1);
    CHECK(count_lines(lines, "process 1000 exits with status 0") == 1);

    std::map<std::string, std::vector<u64>> times;
    for (const Line& line : lines) {
        times[line.cpu].push_back(line.nanoseconds);
    }
    CHECK(times.at("cpu0").front() < times.at("cpu0").back());
    for (const auto& [cpu, of_cpu] : times) {
        CHECK(std::ranges::is_sorted(of_cpu));
    }
}

TEST_CASE("The log says why samples were lost") {
    const Scratch scratch;
    SECTION("to a full ring buffer") {
        const auto report = report_of(scratch,
                                      "record -c 100000 -m 1 --set kernel.tool.reader_delay_us=1000000 "
                                      "--log perf=debug --log-file log dummy-loop 20000000");
        const std::vector<Line> lines = parse_log(read_log(scratch));
        const std::size_t lost = count_lines(lines, "sample lost: the ring buffer of 4096 bytes is full");
        CHECK(lost > 0);
        CHECK(report["records"]["sample"] == count_lines(lines, ": sample of task ") - lost);
    }
    SECTION("to multiplexing") {
        succeed(scratch,
                "record --board octeon -e cycles,instructions,branches -c 100000 --log warn --log-file log "
                "noploop 0.05");
        CHECK(count_lines(parse_log(read_log(scratch)), "samples lost: not scheduled in") > 0);
    }
    SECTION("and is silent about a healthy run in frequency mode") {
        succeed(scratch, "record -F 100 --log perf=warn --log-file log noploop 0.5");
        CHECK(count_lines(parse_log(read_log(scratch)), "lost") == 0);
    }
    SECTION("to the throttle") {
        const auto report = report_of(scratch, "record -c 2000 --log-file log dummy-loop 5000000");
        const std::vector<Line> lines = parse_log(read_log(scratch));
        CHECK(report["records"]["throttle"] > 0);
        CHECK(report["records"]["throttle"] == count_lines(lines, "samples lost: throttled"));
        // A file alone takes the level info.
        CHECK(values_of(lines, &Line::level) == Names{"info", "warn"});
    }
}

TEST_CASE("Logging changes no output, and the log itself is repeatable") {
    const std::string command = GENERATE("record", "explain");
    const std::string rest = " -F 5000 --json report.json sleeper 3";
    const Scratch scratch;
    const CommandResult plain = succeed(scratch, command + rest);
    const std::string report = read_file(scratch.path("report.json"));
    const std::string recording = read_file(scratch.path("perf.data"));

    const CommandResult logged = succeed(scratch, command + " --log trace --log-file log" + rest);
    CHECK(logged.err == plain.err);
    CHECK(read_file(scratch.path("report.json")) == report);
    CHECK((read_file(scratch.path("perf.data")) == recording));
    const std::string log = read_log(scratch);
    const std::vector<Line> lines = parse_log(log);
    CHECK(count_lines(lines, "the command starts") == 1);
    CHECK(count_lines(lines, "task 1000 is woken") >= 3);
    CHECK(count_lines(lines, "(arm-pmu): the handler returns IRQ_HANDLED") > 0);
    CHECK(count_lines(lines, "a target of 5000 Hz") > 0);

    CHECK((succeed(scratch, command + " --log trace --log-file -" + rest).out == log));
}

TEST_CASE("A level by itself is for the subsystems that are not named") {
    const Scratch scratch;
    const auto subsystems = [&](const std::string& options) {
        return values_of(parse_log(succeed(scratch, "run " + options + " system-calls 1").err),
                         &Line::subsystem);
    };
    CHECK(subsystems("--log syscall=debug") == Names{"syscall"});
    CHECK(subsystems("--log syscall=debug --log sched=info") == Names{"sched", "syscall"});
    const Names mixed = subsystems("--log syscall=off,debug");
    CHECK(mixed.contains("sched"));
    CHECK(!mixed.contains("syscall"));
    CHECK(subsystems("--log off").empty());
}

TEST_CASE("A boot is logged, and its report stays the same") {
    const Scratch scratch;
    build_firmware(scratch, target_named(GENERATE("vexpress-a9", "virt-a53")));
    const std::string command =
        "boot --image firmware.elf --append psci --set board.cpus=2 --json report.json";
    const CommandResult plain = succeed(scratch, command);
    const std::string report = read_file(scratch.path("report.json"));
    CHECK(succeed(scratch, command + " --log trace --log-file log").out == plain.out);
    CHECK(read_file(scratch.path("report.json")) == report);
    CHECK(values_of(parse_log(read_log(scratch)), &Line::subsystem).contains("irq"));
}

TEST_CASE("A wrong SPEC is refused with the right names, and leaves the file alone") {
    const std::string levels = "trace, debug, info, warn, error, critical, off";
    const std::string subsystems = "pmu, irq, perf, sched, syscall, bus";
    const auto [spec, names] = GENERATE_COPY(table<std::string, std::string>({{"loud", levels},
                                                                              {"perf", levels},
                                                                              {"perf=", levels},
                                                                              {"debug,", levels},
                                                                              {"perf=debug=trace", levels},
                                                                              {"gpu=debug", subsystems},
                                                                              {"info,=debug", subsystems}}));
    const Scratch scratch;
    scratch.write("log", "earlier");
    CHECK_THAT(refusal(scratch, "stat --log-file log --log " + spec + " dummy-loop 1"), Contains(names));
    CHECK(read_log(scratch) == "earlier");
}

TEST_CASE("Names cannot forge a line of the log or drive a terminal") {
    const Scratch scratch;
    const std::string name = "a\n{}%s\x1b[2J";
    const std::filesystem::path build = std::filesystem::path(pmusim_path()).parent_path();
    std::filesystem::copy_file(build / "workloads/arm32/system-calls", scratch.path(name));
    run_checked(scratch, {pmusim_path(), "run", "--log", "trace", "--log-file", "log", "./" + name, "1"});
    const std::vector<Line> lines = parse_log(read_log(scratch));
    CHECK(count_lines(lines, R"(executes 'a\x0a{}%s\x1b[2J')") == 1);
    CHECK(count_lines(lines, R"(/a\x0a{}%s\x1b[2J' at 0x)") > 0);
    CHECK_THAT(read_log(scratch), !Contains("\x1b"));

    CHECK(run_pmusim(scratch, {"run", "--log-file", "log", "--json", "no\nsuch/file", "dummy-loop", "1"})
              .status == 125);
    CHECK(read_log(scratch) == "pmusim: cannot write 'no\\x0asuch/file': No such file or directory\n");
}

TEST_CASE("Messages go to standard error and to the log's file, once each") {
    const Scratch scratch;
    const auto stop_early = [&](const std::string& file) {
        return run_pmusim(scratch, words("run --log off --max-time 0.001 --log-file " + file + " noploop 1"))
            .err;
    };
    const std::string message = stop_early("log");
    CHECK_THAT(message, Catch::StartsWith("pmusim: reached the time limit"));
    CHECK(read_log(scratch) == message);
    CHECK(stop_early("/dev/stderr") == message);
}

TEST_CASE("The log's file follows the rules for outputs") {
    const auto [line, complaint] = GENERATE(table<std::string, std::string>({
        {"stat --json kept --log-file ./kept dummy-loop 1", "cannot be both the JSON report and the log"},
        {"record -o kept --log-file kept dummy-loop 1", "cannot be both the recording and the log"},
        {"stat --json - --log-file - dummy-loop 1", "cannot be both the JSON report and the log"},
        {"stat --board kept.toml --log-file kept.toml dummy-loop 1", "a settings file in use and the log"},
        {"sweep --vary seed=1,2 -o a.csv --log-file a.csv -- run dummy-loop 1",
         "the sweep's rows and the log"},
        {"sweep --vary seed=1,2 -o a.csv -- run --log debug dummy-loop 1", "to sweep itself"},
        {"stat --log-file . dummy-loop 1", "not of a folder"},
        {"stat --log-file none/log dummy-loop 1", "cannot write 'none/log': No such file"},
        {"stat --log-file /dev/full dummy-loop 1", "cannot write '/dev/full': No space left"},
        {"sweep --vary seed=1,2 -o a.csv --log sched=info --log-file /dev/full -- run dummy-loop 1",
         "cannot write '/dev/full': No space left"},
    }));
    const Scratch scratch;
    const std::string board = "extends = 'pandaboard'\n";
    scratch.write("kept", "earlier");
    scratch.write("kept.toml", board);
    CHECK_THAT(refusal(scratch, line), Contains(complaint));
    CHECK(read_file(scratch.path("kept")) == "earlier");
    CHECK(read_file(scratch.path("kept.toml")) == board);
}

TEST_CASE("The log counts toward the limit on bytes written") {
    const Scratch scratch;
    CHECK_THAT(
        refusal(scratch, "run --log syscall=trace --log-file log --set limits.written_mib=1 system-calls"),
        Contains("limits.written_mib"));
    const std::string log = read_log(scratch);
    CHECK(log.rfind("pmusim: the run would write more") <= bit(20));
}

TEST_CASE("The runs of a sweep have whole lines under their own labels, and the same rows") {
    const Scratch scratch;
    const std::string command = " --vary seed=1..3 -j 3 -- stat system-calls 500";
    succeed(scratch, "sweep -o plain.csv" + command);
    succeed(scratch, "sweep -o logged.csv --log syscall=debug --log-file log" + command);
    CHECK(read_file(scratch.path("logged.csv")) == read_file(scratch.path("plain.csv")));
    const std::string on_stderr = succeed(scratch, "sweep -o again.csv --log syscall=debug" + command).err;
    for (const std::string& log : {read_log(scratch), on_stderr}) {
        std::map<std::string, unsigned> calls;
        for (const Line& line : parse_log(log)) {
            calls[line.label] += count_lines({line}, ": getpid(");
        }
        CHECK(calls == std::map<std::string, unsigned>{{"run 1", 500}, {"run 2", 500}, {"run 3", 500}});
    }
}

TEST_CASE("The runs of a scenario are labelled with their seeds") {
    const Scratch scratch;
    scratch.write("two.toml", R"(
title = "Two seeds"
story = "None."
moral = "None."
kernel = "6.1"
program = ["dummy-loop", "10"]
[[runs]]
board = "pandaboard"
command = "stat -e cycles"
seeds = 2
figures = [{ name = "cycles", at = "/events/0/count" }]
)");
    const std::string plain = succeed(scratch, "scenario two.toml").out;
    CHECK(succeed(scratch, "scenario two.toml --log-file log").out == plain);
    const std::vector<Line> lines = parse_log(read_log(scratch));
    CHECK(values_of(lines, &Line::label) == Names{"run 1 seed 1", "run 1 seed 2"});
    CHECK(count_lines(lines, "the command starts") == 2);
}

}  // namespace pmusim::test
