#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace pmusim {

/// What a cause did harm to.
enum class Measure : u8 {
    samples,
    count,
    /// The count before perf scales it up for the time without a counter.
    raw_count,
    /// The samples that one function has beyond, or short of, its true share.
    profile
};

/// The figures that tell whether two runs of a program did the same work.
struct RunWork {
    /// As in the JSON.
    std::string ending;
    int exit_status = 0;
    u64 user_instructions = 0;
    double seconds = 0;
    /// The time for which the program's tasks had a CPU, summed over the CPUs.
    double cpu_seconds = 0;
};

/// What perf got of one event in one run, beside the truth.
struct EventFigures {
    u64 samples = 0;
    double expected_samples = 0;
    /// A defect can take these two below zero.
    i64 count = 0;
    i64 raw_count = 0;
    u64 true_count = 0;
};

/// The result of running again without a cause.
struct WhatIf {
    enum class Outcome : u8 {
        /// The rerun did the same work, and most of what was booked to the cause came back.
        confirmed,
        /// The rerun asked for fewer samples and got them, so the loss is gone but nothing came back.
        avoided,
        not_recovered,
        other_work,
        /// The samples came back with this seed, but not with others.
        chance
    };

    struct Run {
        /// As options for the command line. It is empty for the run that is being explained.
        std::string change;
        RunWork work;
        EventFigures event;
    };

    Run rerun;
    /// It differs from the rerun only in having the cause.
    Run baseline;
    Measure measure = Measure::samples;
    /// What the baseline lost to the cause, and how much of that the rerun got. Both are negative for a cause
    /// that added something.
    double booked = 0;
    double recovered = 0;
    Outcome outcome = Outcome::not_recovered;
    /// All of this, in a sentence or two.
    std::string text;

    bool confirmed() const { return outcome == Outcome::confirmed; }
};

/// A part of a run, in time since the command started.
struct Stretch {
    Picoseconds from = 0;
    Picoseconds until = 0;
};

/// A cause that did harm.
struct Finding {
    std::string id;
    std::string title;
    /// The harm, in a sentence.
    std::string text;
    /// How such harm comes about.
    std::string mechanism;
    std::vector<std::string> evidence;
    /// What to check or change on a real board.
    std::string advice;
    /// The event that it harmed most.
    std::size_t event = 0;
    /// The part of that event's samples, count or profile that it moved.
    double share = 0;
    /// Findings are in the order of this; see Sign::severity.
    double severity = 0;
    /// Of the worst case, since the command started.
    std::optional<Picoseconds> moment;
    /// In which that case did its harm. It starts or ends at the moment.
    Stretch harm;
    std::optional<WhatIf> what_if;
};

}  // namespace pmusim
