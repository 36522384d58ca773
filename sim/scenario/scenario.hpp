#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// A historical case: runs to simulate, and what was published about them.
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
        /// It is then divided by the earlier figure of this name.
        std::string relative_to;
        /// The figure is a ratio that should be 1, and is given as its distance from that, in per cent.
        bool as_error = false;
        std::string published;
        std::optional<std::pair<double, double>> accept;
        /// "predicted", "fitted", "hypothesis", "illustrative" or "not reproduced". It is "unstated" if the
        /// file does not say.
        std::string basis;
        /// Where its `at` is in the file, for a message.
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
        /// Stands for the command in the table, if that is too long to show.
        std::string label;
        /// A command of pmusim's with its options, such as "record -F 100".
        std::string command;
        std::vector<std::string> overrides;
        std::vector<std::string> program;
        /// A figure is the median over seeds 1 to this.
        u64 seeds = 1;
        std::vector<Figure> figures;
        /// Where its board, kernel, set, program and command are in the file, by those names.
        std::map<std::string, std::string> places;

        /// Its command line, but for the seed.
        std::vector<std::string> arguments() const;
        /// What tells it from the other runs on its board.
        std::string title() const;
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
