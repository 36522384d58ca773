#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// A scenario describes a historical case: the runs to simulate, and what was published about them.
struct Scenario {
    struct Figure {
        std::string name;
        /// The figure is (times * at + plus) / (divided_by * over). `at` and `over` are sums of numbers in a
        /// run's JSON report, given as JSON pointers in which "*" stands for every element of a list, and
        /// "KEY=TEXT" for those whose KEY is that text.
        std::vector<std::string> at;
        std::vector<std::string> over;
        double times = 1;
        double plus = 0;
        double divided_by = 1;
        /// If this is not empty, the figure is also divided by the earlier figure of this name.
        std::string relative_to;
        /// If this is true, the figure is a ratio that should be 1, and is given as its distance from 1 in
        /// per cent.
        bool as_error = false;
        std::string published;
        std::optional<std::pair<double, double>> accept;
        /// The basis is "predicted", "fitted", "hypothesis", "illustrative" or "not reproduced". It is
        /// "unstated" if the file does not say.
        std::string basis;
        /// This is the place of `at` in the file, for error messages.
        std::string place;

        /// A figure that has no range accepts any value.
        bool accepts(double value) const {
            return !accept || (value >= accept->first && value <= accept->second);
        }
        /// Returns the number that `published` starts with, if there is one.
        std::optional<double> published_number() const;
    };

    struct Run {
        std::string board;
        std::string kernel;
        std::string note;
        /// The label replaces the command in the table, where the command would be too long.
        std::string label;
        /// This is a pmusim command with its options, such as "record -F 100".
        std::string command;
        std::vector<std::string> overrides;
        std::vector<std::string> program;
        /// Each figure is the median over the seeds from 1 to this number.
        u64 seeds = 1;
        std::vector<Figure> figures;
        /// This gives the places in the file of the keys "board", "kernel", "set", "program" and "command".
        std::map<std::string, std::string> places;

        /// Returns the run's command line, without the seed.
        std::vector<std::string> arguments() const;
        /// Returns a title that distinguishes the run from the others on its board.
        std::string title() const;
    };

    std::string name;
    std::string title;
    std::string story;
    std::string moral;
    std::vector<Run> runs;
};

/// `name` is the name of a built-in scenario, or the path of a file.
Scenario load_scenario(const std::string& name);

}  // namespace pmusim
