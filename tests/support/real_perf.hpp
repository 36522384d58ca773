#pragma once

#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/command.hpp"

namespace pmusim::test {

/// Returns the command lines in tests/sim/real_perf.txt that start with `command`, each with its output.
inline std::vector<std::pair<std::string, std::string>> real_perf_outputs(const std::string& command) {
    const std::string prompt = "$ perf ";
    std::vector<std::pair<std::string, std::string>> outputs;
    std::istringstream lines(read_file(source_path("tests/sim/real_perf.txt")));
    bool is_wanted = false;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(prompt)) {
            is_wanted = line.starts_with(prompt + command);
            if (is_wanted) {
                outputs.emplace_back(line.substr(prompt.size()), "");
            }
        } else if (is_wanted) {
            outputs.back().second += line + "\n";
        }
    }
    return outputs;
}

}  // namespace pmusim::test
