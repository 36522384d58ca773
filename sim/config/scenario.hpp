#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// A historical case: runs to simulate, and what was published about them.
struct Scenario {
    struct Figure {
        std::string name;
        /// Where it is in a run's JSON report, as a JSON pointer.
        std::string at;
        std::string published;
        std::optional<std::pair<double, double>> accept;
        /// "predicted", "fitted" or "hypothesis".
        std::string basis;
    };

    struct Run {
        std::string board;
        std::string kernel;
        std::string note;
        /// A command of pmusim's with its options, such as "record -F 100".
        std::string command;
        std::vector<std::string> overrides;
        std::vector<std::string> program;
        /// A figure is the median over seeds 1 to this.
        u64 seeds = 1;
        std::vector<Figure> figures;

        /// Its command line, but for the seed.
        std::vector<std::string> arguments() const;
    };

    std::string name;
    std::string title;
    std::string story;
    std::string moral;
    std::vector<Run> runs;
};

/// `name` is a built-in scenario's, or the path of a file.
Scenario load_scenario(const std::string& name);

}  // namespace pmusim
