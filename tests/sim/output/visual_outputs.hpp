#pragma once

#include "tests/support/report.hpp"

namespace pmusim::test {

/// This scenario has two short runs on boards of different kinds. The first run has two seeds.
inline constexpr std::string_view small_scenario = R"(
title = "Two boards"
story = "A story."
moral = "A moral."
kernel = "6.1"
program = ["noploop", "1"]

[[runs]]
board = "pandaboard"
command = "record -F 100"
seeds = 2
figures = [{ name = "samples", at = "/records/sample", published = "100", accept = [50, 150] }]

[[runs]]
board = "malta-34k"
command = "stat -e cycles"
figures = [{ name = "cycles", at = "/events/0/count" }]
)";

/// Returns the data of a page, as its script gets it.
inline nlohmann::json page_data(const std::string& html) {
    constexpr std::string_view opening = R"(id="data">)";
    const std::size_t start = html.find(opening) + opening.size();
    return nlohmann::json::parse(html.substr(start, html.find("</script>", start) - start));
}

}  // namespace pmusim::test
