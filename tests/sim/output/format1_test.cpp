// The files in format1/ were written by, or for, pmusim 0.1.0, unless their names give another version.
// They are never made again.

#include <algorithm>
#include <set>

#include <boost/algorithm/string/split.hpp>
#include <catch2/catch.hpp>

#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

std::string fixture(const std::string& name) {
    return source_path("tests/sim/format1/" + name);
}

std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    return boost::split(parts, text, [&](char letter) { return letter == separator; });
}

/// Adds the path and type of every field of `value` to `shape`. The elements of a list share one path.
void add_shape(const Json& value, const std::string& place, std::set<std::string>& shape) {
    shape.insert(fmt::format("{} is {}", place, value.is_number_integer() ? "whole" : value.type_name()));
    if (value.is_structured()) {
        for (const auto& item : value.items()) {
            add_shape(item.value(), place + "/" + (value.is_array() ? "*" : item.key()), shape);
        }
    }
}

std::set<std::string> shape_of(const Json& value) {
    std::set<std::string> shape;
    add_shape(value, "", shape);
    return shape;
}

template <typename Names>
void check_nothing_is_gone(const Names& then, const Names& now) {
    std::vector<std::string> gone;
    for (const std::string& name : then) {
        if (std::ranges::count(now, name) == 0) {
            gone.push_back(name);
        }
    }
    CAPTURE(gone);
    CHECK(gone.empty());
}

/// Returns the kinds of record that perf finds.
std::set<std::string> record_kinds(const Scratch& scratch, const std::string& recording) {
    std::set<std::string> kinds;
    const std::string counts = run_checked(scratch, {"perf", "report", "-f", "--stats", "-i", recording}).out;
    for (const std::string& line : split(counts, '\n')) {
        if (const std::vector<std::string> fields = words(line);
            fields.size() > 2 && fields[1] == "events:") {
            kinds.insert(fields[0]);
        }
    }
    return kinds;
}

TEST_CASE("a JSON report has every field of format 1 with its type") {
    const auto [name, line] = GENERATE(table<std::string, std::string>({
        {"stat.json", "stat -e cycles,bus-cycles noploop 0.01"},
        {"record.json", "record -N -g -F 200 noploop 0.05"},
        {"explain.json", "explain -N -F 100 --kernel 3.3-rc1 noploop 1"},
        {"scenario.json", "scenario scenario.toml"},
    }));
    INFO(line);
    const Scratch scratch;
    scratch.write("scenario.toml", read_file(fixture("scenario.toml")));
    const Json report = report_of(scratch, line);
    CHECK(report["format"] == 1);
    check_nothing_is_gone(shape_of(Json::parse(read_file(fixture(name)))), shape_of(report));
}

TEST_CASE("perf finds in a recording what it finds in one of format 1") {
    const Scratch scratch;
    // Format 1 always had these two fields, which perf records only if it is asked to.
    report_of(scratch, "record -N -g -F 200 --sample-cpu --sample-identifier noploop 0.05");
    const std::string old = fixture("recording.data");
    const auto attributes = [&](const std::string& recording) {
        return run_checked(scratch, {"perf", "evlist", "-f", "-v", "-i", recording}).out;
    };
    CHECK_THAT(attributes(old), Contains("IP|TID|TIME|CALLCHAIN|CPU|PERIOD|IDENTIFIER"));
    const auto flags = [&](const std::string& recording) {
        const std::string text = attributes(recording);
        // The size of the structure comes first, and has grown.
        const std::size_t first = text.find(',');
        return split(text.substr(first, text.find('\n') - first), ',');
    };
    CHECK_THAT(attributes("perf.data"), Catch::StartsWith("cycles: "));
    check_nothing_is_gone(flags(old), flags("perf.data"));
    CHECK(record_kinds(scratch, old).contains("SAMPLE"));
    check_nothing_is_gone(record_kinds(scratch, old), record_kinds(scratch, "perf.data"));

    const auto machine = [&](const std::string& recording) {
        const std::string header =
            run_checked(scratch, {"perf", "report", "-f", "--header-only", "-i", recording}).out;
        const std::size_t first = header.find("# hostname");
        auto lines = split(header.substr(first, header.find("# missing features") - first), '\n');
        // The event's line repeats the attributes.
        std::erase_if(lines, [](const std::string& line) { return line.starts_with("# event :"); });
        return lines;
    };
    check_nothing_is_gone(machine(old), machine("perf.data"));
}

TEST_CASE("a sweep's rows have every column of format 1") {
    const Scratch scratch;
    const auto lines_of_sweep = [&](const std::string& name) {
        const std::string line = "sweep --vary kernel.hz=100,0 -o " + name + " -- record -F 100 noploop 0.05";
        REQUIRE(run_pmusim(scratch, words(line)).status == 0);
        return std::pair(split(read_file(fixture(name)), '\n'), split(read_file(scratch.path(name)), '\n'));
    };
    const auto [old_table, new_table] = lines_of_sweep("sweep.csv");
    CHECK(new_table.size() == old_table.size());
    check_nothing_is_gone(split(old_table.at(0), ','), split(new_table.at(0), ','));

    const auto [old_rows, new_rows] = lines_of_sweep("sweep.jsonl");
    for (const std::size_t row : {0, 1}) {
        check_nothing_is_gone(shape_of(Json::parse(old_rows.at(row))),
                              shape_of(Json::parse(new_rows.at(row))));
    }
}

TEST_CASE("a sweep of format 1 is resumed and keeps its rows") {
    const std::string name = GENERATE("sweep.csv", "sweep.jsonl");
    const Scratch scratch;
    const std::string whole = read_file(fixture(name));
    const std::string begun = whole.substr(0, whole.rfind('\n', whole.size() - 2) + 1);
    scratch.write(name, begun);
    const std::string line = "sweep --vary kernel.hz=100,0 -o " + name + " -- record -F 100 noploop 0.05";
    CHECK_THAT(run_pmusim(scratch, words(line)).err,
               Contains("1 of 2 runs done") && Contains("earlier version") && Contains("2 of 2 runs done"));
    CHECK_THAT(read_file(scratch.path(name)), Catch::StartsWith(begun));
}

TEST_CASE("a sweep of version 0.2.0 keeps its rows as it is resumed and grown") {
    const std::string name = GENERATE("sweep-0.2.0.csv", "sweep-0.2.0.jsonl");
    const Scratch scratch;
    const std::string old = read_file(fixture(name));
    scratch.write(name, old);
    const auto sweep = [&](const std::string& seeds, const std::string& command) {
        return run_pmusim(scratch, words(fmt::format("sweep --vary seed={} --vary kernel=3.4,6.1 -o {} -- {}",
                                                     seeds, name, command)))
            .err;
    };
    const std::string command = "stat -e cycles,instructions dummy-loop 1000";
    for (const char* other :
         {"stat -e cycles dummy-loop 1000", "stat -e cycles,instructions,cs dummy-loop 1000",
          "stat --board octeon -e cycles,instructions dummy-loop 1000"}) {
        CHECK_THAT(sweep("1,2", other), Contains("other than this sweep"));
    }
    CHECK_THAT(sweep("1", command), Contains("other than this sweep"));
    CHECK_THAT(sweep("1,2", command), Contains("resuming " + name + ": 4 of 4") && Contains("0.2.0"));
    CHECK(read_file(scratch.path(name)) == old);
    CHECK_THAT(sweep("1..3", command), Contains("4 of 6 runs done") && Contains("6 of 6 runs done"));
    const std::string grown = read_file(scratch.path(name));
    CHECK_THAT(grown, Catch::StartsWith(old));
    CHECK_THAT(grown.substr(old.size()),
               Contains("sweep-" + words(run_pmusim(scratch, {"--version"}).out).at(1)));
}

TEST_CASE("a board file of format 1 gives its machine") {
    const Scratch scratch;
    scratch.write("board.toml", read_file(fixture("board.toml")));
    const Json settings = report_of(scratch, "config --board board.toml")["settings"];
    CHECK(settings["board.cpus"] == 2);
    CHECK(settings["core.l1d.size_kib"] == 16);
    CHECK(settings["kernel.hz"] == 250);
    const Json report = report_of(scratch, "stat -e cycles --board board.toml noploop 0.1");
    CHECK(number(report["events"][0]["count"]) / number(report["simulated_seconds"]) ==
          Approx(300e6).epsilon(0.01));
}

TEST_CASE("the settings of format 1 are enough for a board and a core and a kernel") {
    const std::string board = GENERATE("pandaboard", "virt-a53", "octeon");
    INFO(board);
    const Scratch scratch;
    scratch.write("all.toml", read_file(fixture("config-" + board + ".toml")));
    // No built-in file is named, so a setting that is newer than this file must have a fallback.
    const Json report =
        report_of(scratch,
                  "record -N -c 1000000 --board all.toml --kernel all.toml --set board.core=all.toml "
                  "noploop 0.1");
    CHECK(report["findings"].empty());
    CHECK(report["records"]["sample"] > 40);
}

}  // namespace
}  // namespace pmusim::test
