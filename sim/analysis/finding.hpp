#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace pmusim {

/// A measure is the quantity that a cause harmed.
enum class Measure : u8 {
    samples,
    count,
    /// This is the count before perf scales it up for the time without a counter.
    raw_count,
    /// This is the number of samples by which one function is above or below its true share.
    profile,
    /// This is the number of samples whose call graph is not broken.
    stacks,
    /// This is the number of samples, set against the rate that was asked for before perf lowered it.
    rate,
    /// This is 1 if the event was opened as it was asked for, and 0 if it was refused or replaced.
    event
};

/// These figures tell whether two runs of a program did the same work.
struct RunWork {
    /// This is the id that the JSON report uses, such as "time-limit".
    std::string ending;
    int exit_status = 0;
    u64 user_instructions = 0;
    double seconds = 0;
    /// This is the time for which the program's tasks had a CPU, summed over the CPUs.
    double cpu_seconds = 0;
    /// If the run has failed, this says why.
    std::string failure;
};

/// These are perf's results for one event in one run, together with the true values.
struct EventFigures {
    u64 samples = 0;
    double expected_samples = 0;
    /// A defect can make `count` and `raw_count` negative.
    i64 count = 0;
    i64 raw_count = 0;
    u64 true_count = 0;
    u64 broken_stacks = 0;
    /// This is false if the kernel refused the event, or if perf opened another in its place.
    bool is_as_asked = true;
};

/// A WhatIf is the result of running the program again with one cause removed.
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
        /// This gives the change as command-line options. It is empty for the run that is being explained.
        std::string change;
        RunWork work;
        EventFigures event;
    };

    Run rerun;
    /// The baseline differs from the rerun only in having the cause.
    Run baseline;
    Measure measure = Measure::samples;
    /// `booked` is what the baseline lost to the cause, and `recovered` is how much of that the rerun got
    /// back. Both are negative for a cause that added samples or events.
    double booked = 0;
    double recovered = 0;
    Outcome outcome = Outcome::not_recovered;
    /// The text sums up the result for the user.
    std::string text;

    bool confirmed() const { return outcome == Outcome::confirmed; }
};

/// Both ends of a span are measured from the start of the command.
struct TimeSpan {
    Picoseconds from = 0;
    Picoseconds until = 0;
};

/// A finding reports a cause that harmed the samples, a count or the profile.
struct Finding {
    std::string id;
    std::string title;
    /// The text states the harm in a sentence.
    std::string text;
    /// The mechanism explains how such harm comes about.
    std::string mechanism;
    std::vector<std::string> evidence;
    /// The advice says what to check or change on a real board.
    std::string advice;
    /// This is the index of the event that was harmed most.
    std::size_t event = 0;
    /// This is the fraction of that event's samples, count or profile that the cause affected.
    double share = 0;
    /// Findings are sorted by this; see ObservedSymptom::severity.
    double severity = 0;
    /// This is the time of the worst case, measured from the start of the command.
    std::optional<Picoseconds> moment;
    /// The worst case did its harm during this span, which starts or ends at `moment`.
    TimeSpan harm;
    std::optional<WhatIf> what_if;
};

}  // namespace pmusim
