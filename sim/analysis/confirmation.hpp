#pragma once

#include "sim/analysis/observed_symptom.hpp"

namespace pmusim {

/// What is kept of a run, to compare it with another.
struct RunDigest {
    struct Event {
        EventFigures figures;
        /// The samples of each Loss.
        std::vector<double> ledger;
        std::map<std::string, double> profile_errors;
    };

    RunWork work;
    std::vector<Event> events;
    std::vector<ObservedSymptom> signs;

    /// Null if the run has no trace of it.
    const ObservedSymptom* sign_of(Symptom symptom) const;
};

RunWork work_of(const RunResult& result);
RunDigest digest_of(const RunPlan& plan, const RunResult& result);

/// Both runs ended in the same way, and the program either ran the same instructions or, as one that works
/// until a deadline does, had the CPUs for the same time.
bool is_same_work(const RunWork& one, const RunWork& other);

/// Whether most of the harm is gone from the ledger. The samples may still have been lost in another way.
bool is_cured(const ObservedSymptom& before, const RunDigest& after);

/// How much more `after` got than `before`, or less if that is negative. Only a change that shows both in the
/// amount and in its part of what was due counts, so a rerun gains nothing by expecting more or less.
double recovered(Measure measure, const EventFigures& before, const EventFigures& after);

/// Judges a rerun against the run that showed `sign`. It leaves the two changes and the text empty.
WhatIf judge(const ObservedSymptom& sign, const RunDigest& before, const RunDigest& after);

/// What the rerun showed, in a sentence or two.
std::string what_if_text(const WhatIf& what_if, const ObservedSymptom& sign, const Cause& cause);

}  // namespace pmusim
