#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/analysis/run.hpp"
#include "sim/config/causes.hpp"

namespace pmusim {

/// This is a symptom as one run showed it, in the event that was affected most.
struct ObservedSymptom {
    Symptom symptom = Symptom::short_run;
    std::size_t event = 0;
    Measure measure = Measure::samples;
    /// The amount is the number of samples or events lost. It is negative if some were added.
    double amount = 0;
    /// The share is the size of the amount as a fraction of the expected samples, the count or the profile.
    double share = 0;
    /// The severity is normally the share. For a malfunction it may be higher: the fraction of the samples
    /// that would have come without it. A dead interrupt thus costs every sample, even if idle CPUs leave few
    /// to be had.
    double severity = 0;
    /// This is true if the symptom is bad enough for a finding.
    bool harmful = false;
    std::string text;
    std::vector<std::string> evidence;
    /// With Measure::profile, this names the function whose share is wrong.
    std::string function;
    /// This is the time of the worst case, or `never` if the symptom has no single cases.
    Picoseconds moment = never;
    TimeSpan harm;
    /// This is true if the symptom strikes at random, and struck too often to be this run's bad luck.
    bool recurs = false;
};

/// A cause becomes a finding if its severity is above this.
inline constexpr double harmful_share = 0.05;

/// Returns whether `difference` is more than two standard deviations of a Poisson count with the mean
/// `samples`.
bool exceeds_noise(double difference, double samples);

EventFigures figures_of(const RunPlan& plan, const RunResult& result, std::size_t event);

/// Says in a sentence what a symptom did to the samples or the count of the event `name`.
std::string harm_text(const ObservedSymptom& observed, const std::string& name, const EventFigures& figures);

/// Returns every symptom that the run showed, however slightly, with the worst first.
std::vector<ObservedSymptom> symptoms_of(const RunPlan& plan, const RunResult& result);

/// Returns the symptoms that only a profile can show: aliasing and skid.
std::vector<ObservedSymptom> symptoms_in_profile(const RunPlan& plan, const RunResult& result,
                                                 std::size_t event);

/// Returns the ways in which perf measured something other than was asked for: an event that was refused or
/// replaced, a lower rate, or broken call graphs. Each comes with its text and evidence.
std::vector<ObservedSymptom> symptoms_in_request(const RunPlan& plan, const RunResult& result,
                                                 std::size_t event);

/// Returns whether the event was opened, and is the one that was asked for.
bool is_as_asked(const RunPlan& plan, const RunResult& result, std::size_t event);

/// Returns how far each function's sampled share is from its true share, by name. Small errors are left out.
std::map<std::string, double> profile_errors(const EventProfile& profile);

/// Fills in the symptom's `evidence`, `moment` and `harm`.
void add_evidence(ObservedSymptom& observed, const RunPlan& plan, const RunResult& result);

/// Returns the fraction of the run that the worst CPU spent in the PMU's interrupt.
double interrupt_load(const RunResult& result);

Finding finding_for(const Cause& cause, const ObservedSymptom& observed);

/// Returns the findings that need no rerun: each harmful symptom is put down to the likeliest of its causes.
std::vector<Finding> findings_of(const RunPlan& plan, const RunResult& result);

/// Returns those findings, and what a board would have lost of this run's exact call graphs. Only `explain`
/// reports the latter, as the run itself came to no harm.
std::vector<Finding> findings_with_board_walks(const RunPlan& plan, const RunResult& result);

}  // namespace pmusim
