#include <regex>
#include <string>
#include <vector>

#include <catch2/catch.hpp>

#include "sim/config/built_in_files.hpp"
#include "sim/config/machine.hpp"
#include "sim/config/settings_file.hpp"
#include "tests/support/command.hpp"
#include "tests/support/reference_page.hpp"

namespace pmusim::test {
namespace {

constexpr const char* page = "docs/reference/settings.md";

TEST_CASE("the settings reference has every key that the readers ask for") {
    const Names documented = documented_names(page, "Key");
    for (const std::string& board : built_in_names("board")) {
        CAPTURE(board);
        const Machine machine = load_machine({.board = board});
        CHECK(undocumented(machine.settings.known_keys(), documented) == no_names);
    }
}

TEST_CASE("the settings reference has every key that a scenario uses") {
    std::vector<std::string> scenarios = built_in_names("scenario");
    scenarios.push_back(source_path("tests/sim/format1/scenario.toml"));
    const std::regex index(R"(\.\d+\.)");
    Names keys;
    for (const std::string& name : scenarios) {
        Layers layers = load_layers("scenario", name);
        layers.built_in.override_with(layers.user);
        for (const auto& [key, entry] : layers.built_in.entries()) {
            keys.insert(std::regex_replace(key, index, "[]."));
        }
    }
    CHECK(keys == documented_names(page, "Scenario key"));
}

TEST_CASE("the base kernel can be extended but is neither listed nor chosen") {
    CHECK_THAT(built_in_names("kernel"), !Catch::VectorContains(std::string("base")));
    CHECK_THROWS_WITH(load_machine({.kernel = "base"}), Catch::Contains("there is no kernel 'base'"));

    const Scratch scratch;
    const std::string copy = scratch.write("copy.toml", built_in_files().at("configs/kernels/3.4.toml"));
    CHECK(load_machine({.kernel = copy}).settings.to_toml() ==
          load_machine({.kernel = "3.4"}).settings.to_toml());
}

}  // namespace
}  // namespace pmusim::test
