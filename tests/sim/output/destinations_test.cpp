// No output destroys a file, mixes with another, or is lost to a failure elsewhere.

#include <regex>

#include <catch2/catch.hpp>

#include "tests/sim/output/scripts.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using Json = nlohmann::json;

constexpr fs::perms private_rights = fs::perms::owner_read | fs::perms::owner_write;

/// Returns the number after a label in what perf prints.
long figure_after(const std::string& label, const std::string& text) {
    std::smatch match;
    return std::regex_search(text, match, std::regex(label + R"( *(\d+))")) ? std::stol(match[1]) : -1;
}

long samples_in(const Scratch& scratch, const std::string& recording = "perf.data") {
    return figure_after("SAMPLE events:",
                        run_checked(scratch, {"perf", "report", "--stats", "-i", recording}).out);
}

TEST_CASE("perf report totals the samples that a full ring lost") {
    const Scratch scratch;
    const auto lost = [&](const std::string& options) {
        const Json report =
            report_of(scratch, "record -N -m 1 --set kernel.tool.reader_delay_us=50000 " + options);
        CHECK(report["dropped_records"] > 50);
        const std::string text = run_checked(scratch, words("perf report --stdio")).out;
        return std::pair(figure_after("Total Lost Samples:", text), report["dropped_records"].get<long>());
    };
    const auto [total, dropped] = lost("-e cycles,instructions -c 100000 dummy-loop 30000000");
    // The record of the task's exit may be dropped too.
    CHECK(total <= dropped);
    CHECK(total >= dropped - 1);
    // Linux has counted them only since 6.0.
    CHECK(lost("--kernel 4.19 -c 100000 dummy-loop 30000000").first == 0);
}

TEST_CASE("an output through a descriptor is added to what its file holds") {
    const std::string redirection = GENERATE("/dev/stdout >>log", "/dev/fd/7 7>>log", "/proc/self/fd/1 >>log",
                                             "link >>log", "log >>log", "- >>log", "/dev/stderr 2>>log");
    INFO(redirection);
    const Scratch scratch;
    report_of(scratch, "run dummy-loop 1");
    scratch.write("log", "earlier\n");
    fs::create_symlink("/dev/stdout", scratch.path("link"));
    CHECK(run_script(scratch, "\"$0\" run --json " + redirection + " dummy-loop 1").status == 0);
    CHECK(read_file(scratch.path("log")) == "earlier\n" + read_file(scratch.path("report.json")));
}

TEST_CASE("every command's outputs follow each other in a loop with one redirection") {
    const Scratch scratch;
    const std::vector<std::string> lines = {"stat --json @ dummy-loop 1",
                                            "run --html @ dummy-loop 1",
                                            "run --trace @ dummy-loop 1",
                                            "run --vcd @ dummy-loop 1",
                                            "record -N -o @ dummy-loop 1",
                                            "list boards --json @",
                                            "config --json @"};
    std::string script;
    std::string expected = "first\n";
    for (const std::string& line : lines) {
        const auto to = [&](const std::string& path) {
            return std::regex_replace(line, std::regex("@"), path);
        };
        fs::remove(scratch.path("alone"));
        REQUIRE(run_pmusim(scratch, words(to("alone"))).status == 0);
        expected += read_file(scratch.path("alone"));
        script += "\"$0\" " + to("/dev/fd/3") + "; ";
    }
    run_script(scratch, "{ echo first >&3; " + script + "echo last >&3; } 3>log");
    CHECK((read_file(scratch.path("log")) == expected + "last\n"));
}

TEST_CASE("a descriptor that was not handed over for writing is refused") {
    const Scratch scratch;
    scratch.write("input", "kept");
    for (const char* line :
         {"--json out.json --trace /dev/fd/3 3>&-", "--json out.json --trace /dev/fd/4 4>&-",
          "--json /dev/fd/5 5<input", "--json - >&-"}) {
        INFO(line);
        CHECK(run_script(scratch, fmt::format("\"$0\" run {} dummy-loop 1", line)).status == 125);
    }
    CHECK(read_file(scratch.path("input")) == "kept");
    CHECK_FALSE(fs::exists(scratch.path("out.json")));
}

TEST_CASE("an output named - has standard output to itself") {
    const Scratch scratch;
    build_folder_guest(scratch);
    scratch.write("scenario.toml", read_file(source_path("tests/sim/format1/scenario.toml")));
    for (const char* line : {"stat --json - ./guest", "explain -N --json - ./guest", "list boards --json -",
                             "config --json -", "scenario scenario.toml --json -", "run --trace - ./guest"}) {
        INFO(line);
        const CommandResult result = run_pmusim(scratch, words(line));
        CHECK(Json::accept(result.out));
        CHECK_FALSE(result.err.empty());
    }
    CHECK(run_pmusim(scratch, words("run --vcd - ./guest")).err == "from the guest\n");
    CHECK_THAT(run_pmusim(scratch, words("record -o - --json - ./guest")).err, Contains("cannot be both"));
    CHECK(run_pmusim(scratch, words("sweep --vary seed=1 -o - -- run ./guest")).status == 125);
    CHECK_FALSE(fs::exists(scratch.path("-")));
}

TEST_CASE("perf reads from a pipe what it reads from a file") {
    const Scratch scratch;
    build_folder_guest(scratch);
    const auto through = [&](const std::string& path, const std::string& reader) {
        const std::string record =
            "\"$0\" record -g -e '{cycles,r08}',page-faults -c 100000 -o " + path + " ./guest";
        const CommandResult result = run_script(
            scratch, path == "file" ? fmt::format("{} >&2 && perf {} -i file", record, reader)
                                    : fmt::format("set -o pipefail; {} | perf {} -i -", record, reader));
        INFO(result.err);
        CHECK(result.status == 0);
        return result.out;
    };
    const std::string piped = through("-", "script");
    CHECK_THAT(piped, Contains("first_build") && Contains("r08") && Contains("load_elf_binary"));
    CHECK(piped == through("file", "script"));
    CHECK(piped == through("/dev/stdout", "script"));
    CHECK_THAT(through("-", "report --stdio"), Contains("first_build") && Contains("{ cycles, r08 }"));
}

TEST_CASE("no output takes the place of an input or a program or a recording") {
    const Scratch scratch;
    build_folder_guest(scratch);
    fs::create_directories(scratch.path("root/etc"));
    scratch.write("root/etc/passwd", "root");
    scratch.write("base.toml", "extends = 'virt-a53'\n");
    scratch.write("board.toml", "extends = 'base.toml'\n");
    scratch.write("scenario.toml", read_file(source_path("tests/sim/format1/scenario.toml")));
    scratch.write("input.csv", "1\n");
    scratch.write("image", std::string(4, '\0'));
    run_script(scratch, R"(cp guest other; cp guest perf.data.old; ln base.toml hard; ln -s board.toml soft
                           ln image image2; ln -s nowhere dangling; "$0" record -N -o new dummy-loop 1; mv new perf.data)");
    const std::string listing = "find . -type f ! -path './.*/*' ! -name '.*' | sort | xargs cksum";
    const std::string before = run_script(scratch, listing).out;
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"stat --json other ./guest", "is an ELF file"},
        {"record -o other ./guest", "is an ELF file"},
        {"record ./guest", "perf.data.old' is an ELF file"},
        {"list boards --json other", "is an ELF file"},
        {"stat --html perf.data ./guest", "is a recording"},
        {"run --json ./guest ./guest", "the program"},
        {"run --vcd input.csv ./guest input.csv", "an argument of the program"},
        {"run --json input.csv ./guest <input.csv", "standard input"},
        {"run --board board.toml --json hard ./guest", "a settings file in use"},
        {"explain --stat --board board.toml --trace soft ./guest", "a settings file in use"},
        {"config --board board.toml --json base.toml", "a settings file in use"},
        {"scenario scenario.toml --html scenario.toml", "a settings file in use"},
        {"run --sysroot root --json root/etc/passwd ./guest", "the sysroot"},
        {"boot --board virt-a53 --image image --dump-dtb image2", "the image"},
        {"run --json image --html image2 ./guest", "cannot be both"},
        {"run --json dangling --html nowhere ./guest", "cannot be both"},
        {"record -o image --json image.old ./guest", "the earlier recording"},
        {"sweep --vary seed=1 -o input.csv -- run ./guest <input.csv", "standard input"},
    };
    for (const auto& [line, cause] : cases) {
        INFO(line);
        const CommandResult result = run_script(scratch, "\"$0\" " + line);
        CHECK(result.status == 125);
        CHECK_THAT(result.err, Contains(cause));
        CHECK(result.out.empty());
    }
    CHECK(run_script(scratch, listing).out == before);
}

TEST_CASE("a recording is private and keeps the one before it") {
    const std::string command = GENERATE("record", "explain");
    const Scratch scratch;
    build_folder_guest(scratch);
    scratch.write("perf.data", "earlier");
    CHECK(run_pmusim(scratch, words(command + " -e bus-cycles --board pandaboard noploop 0")).status == 125);
    CHECK(read_file(scratch.path("perf.data")) == "earlier");
    CHECK(run_script(scratch, "umask 0; \"$0\" " + command + " ./guest").status == 0);
    CHECK(read_file(scratch.path("perf.data.old")) == "earlier");
    CHECK(fs::status(scratch.path("perf.data")).permissions() == private_rights);
    CHECK(run_script(scratch, "find .debug -path '*/guest/*' -name elf -printf %m").out == "600");
}

TEST_CASE("without a home a recording makes no cache in the working folder") {
    const Scratch scratch;
    CHECK(run_script(scratch, "XDG_CACHE_HOME=$PWD env -u HOME \"$0\" record noploop 0.01").status == 0);
    CHECK(samples_in(scratch) > 0);
    CHECK_FALSE(fs::exists(scratch.path(".debug")));
}

TEST_CASE("a recording names the code that ran though the program is replaced") {
    const std::string change = GENERATE("cp second guest", "mv second guest", "rm guest");
    INFO(change);
    const Scratch scratch;
    build_folder_guest(scratch);
    build_folder_guest(scratch, "second", "-static" + second_build);
    REQUIRE(run_script(scratch, changing_meanwhile("\"$0\" record --json out.json ./guest wait", change))
                .status == 0);
    for (const std::string& names :
         {read_file(scratch.path("out.json")), run_checked(scratch, words("perf report --stdio")).out}) {
        CHECK_THAT(names, Contains("first_build") && !Contains("second_build"));
    }
}

TEST_CASE("a recording names the code that ran though a library is replaced") {
    const Scratch scratch;
    build_folder_guest(scratch, "libwork.so", "-shared -fPIC");
    build_folder_guest(scratch, "second", "-shared -fPIC" + second_build);
    cross_compile(scratch, arm64_triplet, words("-o guest -L. -lwork -Wl,-rpath,."));
    REQUIRE(run_script(scratch, changing_meanwhile("\"$0\" record ./guest wait", "mv second libwork.so"))
                .status == 0);
    CHECK_THAT(run_checked(scratch, words("perf report --stdio")).out,
               Contains("first_build") && !Contains("second_build"));
}

TEST_CASE("a run that cannot go on writes what there is") {
    const Scratch scratch;
    build_folder_guest(scratch);
    const Json whole = report_of(scratch, "record -N -c 100000 ./guest");
    for (const auto& [line, cause] :
         {std::pair{"record -N -c 100000 --html page ./guest deadlock", "waits for ever"},
          {"explain -N -a -c 100000 --html page ./guest reserve", "limits.written_mib"}}) {
        INFO(line);
        fs::remove(scratch.path("page"));
        const Json report = report_of(scratch, line, 125);
        CHECK(report["exit_status"] == 125);
        CHECK_THAT(report["error"], Contains(cause));
        CHECK(number(report["events"][0]["count"]) ==
              Approx(number(whole["events"][0]["count"])).epsilon(0.05));
        CHECK(samples_in(scratch) == report["records"]["sample"]);
        CHECK(report["records"]["sample"] > 100);
        CHECK(fs::exists(scratch.path("page")));
    }
}

TEST_CASE("an output that fails does not take the others with it") {
    const std::vector<std::string> options = {"output", "json", "html", "trace", "vcd"};
    for (const std::string& failing : options) {
        INFO(failing);
        const Scratch scratch;
        std::string line = "record -N";
        for (const std::string& option : options) {
            line += fmt::format(" --{} {}", option, option == failing ? "/dev/full" : option);
        }
        const CommandResult result = run_pmusim(scratch, words(line + " noploop 0.01"));
        CHECK(result.status == 125);
        CHECK_THAT(result.err, Contains("cannot write '/dev/full'") && Contains("Recorded"));
        for (const std::string& option : options) {
            CHECK(fs::exists(scratch.path(option)) == (option != failing));
        }
    }
    // Only the trace outgrows this cap, and does so early in the run.
    const Scratch scratch;
    CHECK(run_script(scratch, "ulimit -f 200; \"$0\" record -N -F 1000 --trace trace noploop 1").status ==
          125);
    CHECK(samples_in(scratch) > 900);
}

TEST_CASE("results that cannot be printed are an error") {
    const Scratch scratch;
    for (const char* line : {"stat -x, noploop 0.01 2>/dev/full", "stat -I 1 noploop 0.01 2>/dev/full",
                             "explain -N noploop 0.01 2>/dev/full", "list boards >/dev/full"}) {
        INFO(line);
        CHECK(run_script(scratch, fmt::format("\"$0\" {}", line)).status == 125);
    }
    // The messages must not land in whichever file takes the closed stream's number.
    CHECK(run_script(scratch, "\"$0\" stat -I 1 --json out.json noploop 0.01 2>&-").status == 0);
    CHECK(Json::accept(read_file(scratch.path("out.json"))));
}

TEST_CASE("a report with large profiles takes less memory than its text") {
    constexpr unsigned functions = 10'000;
    const Scratch scratch;
    std::string source = ".globl _start\n_start:\n";
    for (unsigned index = 0; index < functions; ++index) {
        source += fmt::format("f{}: nop\n", index);
    }
    scratch.write("many.s", source + "mov x0, 0\nmov x8, 93\nsvc 0\n");
    cross_compile(scratch, arm64_triplet, words("-static -nostdlib -o many many.s"));
    const auto peak_bytes = [&](const std::string& options) {
        run_script(scratch,
                   "/usr/bin/time -f %M -o peak \"$0\" record -N -c 100000 -e r08,r08,r08,r08,r08,r08 " +
                       options + " ./many");
        return std::stol(read_file(scratch.path("peak"))) * 1024;
    };
    // A sanitizer would otherwise hold on to all that is freed.
    setenv("ASAN_OPTIONS", "quarantine_size_mb=0", 1);
    const long growth = peak_bytes("--json out.json --html out.html") - peak_bytes("");
    const std::string text = read_file(scratch.path("out.json"));
    CHECK(text.find(fmt::format(R"("function": "f{}")", functions - 1)) != std::string::npos);
    CHECK(growth < std::ssize(text));

    const std::string small = run_pmusim(scratch, words("record -N -e cycles,cs --json - noploop 0.01")).out;
    CHECK(nlohmann::ordered_json::parse(small).dump(2) + "\n" == small);
}

}  // namespace
}  // namespace pmusim::test
