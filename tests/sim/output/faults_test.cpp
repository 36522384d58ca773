// An output is whole, or the earlier file stays.

#include <set>

#include <catch2/catch.hpp>

#include "tests/sim/output/scripts.hpp"
#include "tests/support/shell.hpp"

namespace pmusim::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

std::set<fs::path> names_in(const fs::path& folder) {
    return {fs::directory_iterator(folder), {}};
}

std::string writing_to(const std::string& option, const std::string& path) {
    return fmt::format("{} {} {}", option == "-o" ? "record -N" : "stat", option, path);
}

TEST_CASE("a disk that fills leaves the earlier output and no draft") {
    const std::string option = GENERATE("-o", "--json", "--html", "--trace", "--vcd");
    INFO(option);
    const Scratch scratch;
    fs::create_directory(scratch.path("out"));
    const std::string path = scratch.write("out/file", "earlier");
    // This unpacks the workload, which is larger than the cap.
    run_pmusim(scratch, words("run noploop 0"));
    const CommandResult result =
        run_script(scratch, fmt::format("ulimit -f 1; \"$0\" {} noploop 0.1", writing_to(option, path)));
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains(fmt::format("cannot write '{}'", path)));
    CHECK(read_file(path) == "earlier");
    CHECK(names_in(scratch.path("out")) == std::set<fs::path>{path});
}

TEST_CASE("a device that is full is an error") {
    const std::string option = GENERATE("-o", "--json", "--html", "--trace", "--vcd");
    const CommandResult result =
        run_pmusim(Scratch(), words(writing_to(option, "/dev/full") + " noploop 0.01"));
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains("cannot write '/dev/full': No space left"));
}

TEST_CASE("a run that is killed leaves the earlier outputs") {
    const Scratch scratch;
    const std::vector<std::string> names = {"perf.data", "out.json", "out.html", "out.trace", "out.vcd"};
    for (const std::string& name : names) {
        scratch.write(name, "earlier");
    }
    const CommandResult result = run_script(scratch, R"(
        "$0" record -N --json out.json --html out.html --trace out.trace --vcd out.vcd noploop 100000 &
        until [ -s .perf.data.*.part ] || ! kill -0 $!; do sleep 0.01; done
        kill -KILL $!; wait $!)");
    CHECK(result.status == 137);
    for (const std::string& name : names) {
        CHECK(read_file(scratch.path(name)) == "earlier");
    }
}

TEST_CASE("outputs are written whole though nobody reads the messages") {
    const Scratch scratch;
    const CommandResult result = run_script(scratch, R"(
        exec 3> >(true); wait $!
        "$0" record -N -F 100 --json out.json noploop 0.1 >&3 2>&3)");
    CHECK(result.status == 0);
    CHECK(nlohmann::json::parse(read_file(scratch.path("out.json")))["records"]["sample"] > 0);
    CHECK_THAT(run_checked(scratch, words("perf report --stats")).out, Contains("SAMPLE"));
}

TEST_CASE("an output to a closed pipe is an error") {
    const CommandResult result = run_script(Scratch(), R"(
        exec 3> >(true); wait $!
        "$0" run --json /dev/fd/3 noploop 0.01)");
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains("cannot write '/dev/fd/3'"));
}

TEST_CASE("an output keeps the rights of the file that it replaces and a link to it") {
    const Scratch scratch;
    const std::string path = scratch.write(std::string(255, 'n'), "earlier");
    const fs::perms rights = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(path, rights);
    fs::create_symlink(path, scratch.path("report.json"));
    CHECK(report_of(scratch, "run noploop 0.01")["format"] == 1);
    CHECK(fs::is_symlink(scratch.path("report.json")));
    CHECK(fs::status(path).permissions() == rights);
}

}  // namespace
}  // namespace pmusim::test
