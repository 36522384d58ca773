#include <string>

#include <catch2/catch.hpp>

#include "sim/diagnose/readers.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {
namespace {

using namespace diagnose;
using Catch::Contains;

std::string compiled(const std::string& source) {
    const Scratch scratch;
    return run_checked(scratch, {"dtc", "--quiet", "-O", "dtb"}, source).out;
}

DeviceTree read(const std::string& bytes) {
    Observations observations;
    read_device_tree(bytes, "board.dtb", observations);
    return observations.tree.value();
}

std::string board_source() {
    return read_file(source_path("tests/sim/diagnose/inputs/board.dts"));
}

}  // namespace

TEST_CASE("a device tree gives its CPUs, their PMUs and the lines of those") {
    const DeviceTree tree = read(compiled(board_source()));
    CHECK(tree.model == "Two Cluster Board");
    CHECK(tree.is_whole);
    CHECK(tree.cpus == std::vector<std::string>{"arm,cortex-a53", "arm,cortex-a72", "arm,cortex-a72"});
    REQUIRE(tree.pmus.size() == 3);

    CHECK_FALSE(tree.pmus[0].is_enabled);
    CHECK(tree.pmus[0].interrupts.at(0).line == 23);
    CHECK(tree.pmus[0].interrupts.at(0).is_per_cpu);

    CHECK(tree.pmus[1].path == "/soc/pmu-big");
    CHECK(tree.pmus[1].interrupts.at(1).line == 149);
    CHECK_FALSE(tree.pmus[1].interrupts.at(1).is_per_cpu);
    CHECK(tree.pmus[1].affinity == std::vector<unsigned>{2, 1});
    CHECK(tree.pmus[1].has_secure_access);

    CHECK(tree.pmus[2].interrupts.at(0).line == 9);
    CHECK(tree.pmus[2].interrupts.at(0).is_per_cpu);
    CHECK(tree.other_users == std::multimap<unsigned, std::string>{{149, "/soc/uart"}});
}

TEST_CASE("an overlay is not a whole tree") {
    const DeviceTree tree = read(compiled(
        R"(/dts-v1/; /plugin/; &{/} { pmu { compatible = "arm,cortex-a76-pmu"; interrupts = <0 16 4>; }; };)"));
    CHECK_FALSE(tree.is_whole);
    CHECK(tree.pmus.at(0).interrupts.at(0).line == 48);
}

TEST_CASE("a damaged device tree, or the source of one, is refused with its cause") {
    const std::string bytes = compiled(board_source());
    for (const std::size_t size : {std::size_t{4}, std::size_t{39}, bytes.size() / 2, bytes.size() - 1}) {
        CHECK_THROWS_WITH(read(bytes.substr(0, size)), Contains("damaged device tree"));
    }
    Observations observations;
    CHECK_THROWS_WITH(read_text(board_source(), "board.dts", observations), Contains("dtc"));
}

}  // namespace pmusim::test
