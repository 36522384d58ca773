#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

enum class Confidence : u8 { certain, likely, possible };
inline constexpr std::array<std::string_view, 3> confidence_names = {"certain", "likely", "possible"};

struct NextStep {
    std::string command;
    std::string why;
};

/// A finding is a cause that the observations point to, by a rule of configs/diagnosis.toml.
struct Finding {
    /// This is an id of configs/causes.toml, wherever `explain` has the same cause.
    std::string id;
    /// This tells apart the forms of one cause, and is empty if the evidence does not:
    ///
    ///     no-interrupts     "wrong-line", "swapped", "undeclared" (the node has no interrupts), "stops"
    ///     shared-interrupt  "one-cpu" (the kernel uses one CPU's PMU only), "storm"
    ///     no-pmu            "fallback" (perf sampled cpu-clock instead)
    ///     throttled         "never-reset", "idle"
    std::string variant;
    Confidence confidence = Confidence::possible;
    /// A fault is something wrong with the board, the kernel or perf's settings. The other findings, such as
    /// a short run or idle CPUs, are inherent in how perf works.
    bool is_fault = true;
    std::string title;
    /// The text says what was seen, and the effect what that does to the profile or the counts.
    std::string text;
    std::string effect;
    std::vector<std::string> evidence;
    std::string advice;
    /// These are the ids of other causes that fit the same evidence. `next_step` then separates them.
    std::vector<std::string> alternatives;
    std::optional<NextStep> next_step;

    /// These are indices of Observations::recordings and of that one's events, if a recording showed it.
    std::optional<std::size_t> recording;
    std::optional<std::size_t> event;
    /// These are the CPUs that it affects, or empty for all or unknown ones.
    CpuSet cpus;
    /// This is the kernel's limit on samples a second, if the finding is about one and shows it.
    std::optional<u64> rate_limit;
    /// This is the time of the worst case, in seconds from the start of the recording.
    std::optional<double> moment;
};

/// A replay runs the nearest simulated board with and without the suspected fault.
struct Replay {
    /// Each value is ready to print, and is empty if that side has no such figure.
    struct Figure {
        std::string name;
        std::string board;
        std::string with_fault;
        std::string without_fault;
    };

    /// This is the id of the finding that was replayed, or empty if there was none.
    std::string finding;
    /// These are the options that select the board, the kernel and the fault, one word to an element.
    std::vector<std::string> options;
    /// This is the whole command that shows the same here, ready for a shell. It is empty if nothing was run.
    std::string command;
    bool reproduced = false;
    /// The text says whether the figures match, and what had to be assumed or could not be replayed.
    std::string text;
    std::vector<Figure> figures;
};

struct Diagnosis {
    /// The verdict sums up in a sentence or two.
    std::string verdict;
    /// The finding to act on comes first.
    std::vector<Finding> findings;
    std::vector<NextStep> next_steps;
    std::optional<Replay> replay;
};

/// Applies the rules. The result has no replay.
Diagnosis diagnose(const Observations& observations);

}  // namespace pmusim::diagnose
