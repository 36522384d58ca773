#include "sim/analysis/what_if.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "sim/analysis/wording.hpp"

namespace pmusim {
namespace {

/// The pointers are into one vector, so the set is in the order of configs/causes.toml.
using Causes = std::set<const Cause*>;
using Outcome = WhatIf::Outcome;

/// Returns the run's worst harmful symptom among those that the cause can produce, or null if there is none.
const ObservedSymptom* worst_symptom_of(const Cause& cause, const RunDigest& run) {
    const auto found = std::ranges::find_if(run.symptoms, [&](const ObservedSymptom& observed) {
        return observed.harmful && std::ranges::count(cause.symptoms, observed.symptom) > 0;
    });
    return found == run.symptoms.end() ? nullptr : &*found;
}

Causes without(Causes causes, const Cause* cause) {
    causes.erase(cause);
    return causes;
}

Variation reseeded(Variation variation, u64 seed_offset) {
    variation.seed_offset = seed_offset;
    return variation;
}

/// Returns how much nearer the event came to its expected value in `after`, expressed as a symptom of the run
/// `before`.
ObservedSymptom improvement(std::size_t event, const RunDigest& before, const RunDigest& after) {
    const EventFigures& was = before.events[event].figures;
    const EventFigures& is = after.events[event].figures;
    const bool samples = was.expected_samples > 0;
    const double due = samples ? was.expected_samples : static_cast<double>(was.true_count);
    const double got = samples ? static_cast<double>(was.samples) : static_cast<double>(was.count);
    ObservedSymptom observed{.event = event, .measure = samples ? Measure::samples : Measure::count};
    // A rerun that overshoots what was due has its own error, which counts against it.
    const double back = recovered(observed.measure, was, is);
    const double nearer = std::max(0.0, std::abs(due - got) - std::abs(due - got - back));
    observed.amount = std::copysign(nearer, due - got);
    observed.share = nearer / std::max(due, 1.0);
    const double otherwise = std::max(std::abs(got + observed.amount), 1.0);
    observed.severity = samples ? nearer / otherwise : observed.share;
    observed.harmful = observed.severity > harmful_share && exceeds_noise(nearer, otherwise);
    return observed;
}

/// Names the entry of the ledger that holds most of what a fault cost.
std::string moved_entry_text(const ObservedSymptom& observed, const RunDigest& before,
                             const RunDigest& after) {
    const RunDigest::Event& was = before.events[observed.event];
    const RunDigest::Event& is = after.events[observed.event];
    if (observed.measure == Measure::count) {
        return fmt::format("perf counted {} with it, and {} without.",
                           amount_text(static_cast<double>(was.figures.count)),
                           amount_text(static_cast<double>(is.figures.count)));
    }
    const auto fall = [&](std::size_t loss) {
        return (was.ledger[loss] - is.ledger[loss]) * observed.amount;
    };
    std::size_t most = 0;
    for (std::size_t loss = 0; loss < was.ledger.size(); ++loss) {
        most = fall(loss) > fall(most) ? loss : most;
    }
    return fmt::format("The ledger's entry {} is {} with it, and {} without.", loss_labels[most].id,
                       amount_text(was.ledger[most]), amount_text(is.ledger[most]));
}

class CauseTester {
public:
    CauseTester(const RunPlan& plan, const RunResult& result, const Rerun& rerun)
        : plan_(plan), result_(result), rerun_(rerun), runs_{{Variation{}, digest_of(plan, result)}} {}

    std::vector<Finding> findings() {
        gather_faults();
        test_faults();
        test_faults_without_symptoms();
        test_inherent_causes();
        std::ranges::stable_sort(findings_, std::greater{}, [](const Finding& finding) {
            return std::pair(finding.severity, finding.share);
        });
        return findings_;
    }

private:
    /// A test pairs a run that shows a symptom with a rerun that differs from it in one cause.
    struct Test {
        const ObservedSymptom* observed = nullptr;
        Variation baseline;
        Variation rerun;
    };

    const RunDigest& original() const { return runs_.at({}); }

    Variation switching_off(const Causes& causes) const {
        Variation variation;
        for (const Cause* cause : causes) {
            std::ranges::copy(settings_against(*cause, plan_.machine),
                              std::back_inserter(variation.settings));
        }
        return variation;
    }

    /// Runs, in parallel, the variations that have not been run yet.
    void run_all(const std::set<Variation>& variations) {
        std::vector<Variation> wanted;
        std::ranges::copy_if(variations, std::back_inserter(wanted),
                             [&](const Variation& variation) { return !runs_.contains(variation); });
        std::vector<RunDigest> digests = wanted.empty() ? std::vector<RunDigest>{} : rerun_(wanted);
        for (std::size_t index = 0; index < wanted.size(); ++index) {
            runs_.emplace(wanted[index], std::move(digests[index]));
        }
    }

    const RunDigest& run(const Variation& variation) {
        run_all({variation});
        return runs_.at(variation);
    }

    bool does_same_work(const Variation& variation) {
        return is_same_work(original().work, run(variation).work);
    }

    /// Returns whether a symptom of a rerun bears on the original run. It must be harmful, and must either
    /// appear in the original run too or recur so often that any rerun would show it.
    bool matters(const ObservedSymptom& observed) const {
        return observed.harmful && (observed.recurs || original().find_symptom(observed.symptom) != nullptr);
    }

    void gather_faults();
    void test_faults();
    std::optional<Test> test_of(const Cause& candidate);
    void test_faults_without_symptoms();
    bool holds_with_other_seeds(const Cause& fault, const ObservedSymptom& observed);
    void test_inherent_causes();
    Test retested_if_masked(const Cause& cause, const Test& test, const Variation& fixed);
    WhatIf what_if(const Test& test);
    void report(const Cause& cause, const Test& test);
    bool is_reported(const Cause& cause) const {
        return std::ranges::count(findings_, cause.id, &Finding::id) > 0;
    }

    const RunPlan& plan_;
    const RunResult& result_;
    const Rerun& rerun_;
    std::map<Variation, RunDigest> runs_;
    Causes candidates_;
    Causes harmful_faults_;
    std::vector<Finding> findings_;
};

void CauseTester::gather_faults() {
    for (std::size_t known = never;
         known != candidates_.size() && does_same_work(switching_off(candidates_));) {
        known = candidates_.size();
        for (const ObservedSymptom& observed : run(switching_off(candidates_)).symptoms) {
            if (matters(observed)) {
                std::ranges::copy_if(causes_of(observed.symptom, plan_.machine),
                                     std::inserter(candidates_, candidates_.end()), &Cause::is_fault);
            }
        }
    }
}

void CauseTester::test_faults() {
    std::set<Variation> wanted;
    for (const Cause* candidate : candidates_) {
        wanted.insert({switching_off({candidate}), switching_off(without(candidates_, candidate))});
    }
    run_all(wanted);
    for (const Cause* candidate : candidates_) {
        if (const std::optional<Test> test = test_of(*candidate)) {
            report(*candidate, *test);
            harmful_faults_.insert(candidate);
        }
    }
}

/// Returns the test that best shows a candidate fault to have done harm, or nothing if it did none. The fault
/// is switched off first by itself, and then as the last of all the candidates.
std::optional<CauseTester::Test> CauseTester::test_of(const Cause& candidate) {
    const Variation others = switching_off(without(candidates_, &candidate));
    const Test alone{worst_symptom_of(candidate, original()), {}, switching_off({&candidate})};
    const Test last{worst_symptom_of(candidate, run(others)), others, switching_off(candidates_)};
    std::optional<Test> unconfirmed;
    for (const Test& test : {alone, last}) {
        if (test.observed == nullptr || !does_same_work(test.baseline)) {
            continue;
        }
        const Outcome outcome = what_if(test).outcome;
        if (outcome == Outcome::confirmed) {
            return test;
        }
        // A rerun that did other work rules nothing out, so the likeliest cause stands.
        const bool stands = outcome == Outcome::other_work
                                ? causes_of(test.observed->symptom, plan_.machine).front() == &candidate
                                : is_resolved(*test.observed, run(test.rerun));
        if (stands && !unconfirmed) {
            unconfirmed = test;
        }
    }
    return unconfirmed;
}

/// A fault can do harm that the ledger books elsewhere; for example, a missing tick prolongs a throttle. So
/// each of the machine's other faults is switched off in turn, to see whether samples come back.
void CauseTester::test_faults_without_symptoms() {
    // A difference of this size is reported even if other seeds do not show it.
    constexpr double large_share = 0.25;
    if (std::ranges::none_of(original().symptoms, &ObservedSymptom::harmful)) {
        return;
    }
    std::vector<const Cause*> faults = faults_of(plan_.machine);
    std::erase_if(faults, [&](const Cause* fault) { return is_reported(*fault); });
    std::set<Variation> wanted;
    for (const Cause* fault : faults) {
        wanted.insert(switching_off({fault}));
    }
    run_all(wanted);

    for (const Cause* fault : faults) {
        const Variation switched_off = switching_off({fault});
        ObservedSymptom worst;
        for (std::size_t event = 0; event < original().events.size(); ++event) {
            const ObservedSymptom observed = improvement(event, original(), run(switched_off));
            worst = observed.harmful && observed.severity > worst.severity ? observed : worst;
        }
        if (!worst.harmful || !does_same_work(switched_off) || is_reported(*fault)) {
            continue;
        }
        const bool holds = holds_with_other_seeds(*fault, worst);
        if (!holds && worst.severity < large_share) {
            continue;
        }
        worst.text =
            harm_text(worst, plan_.measurement.events[worst.event].name,
                      original().events[worst.event].figures) +
            " The ledger books that to other entries, so the figure is from a run without this fault.";
        worst.evidence = {moved_entry_text(worst, original(), run(switched_off))};
        WhatIf evaluation = evaluate_rerun(worst, original(), run(switched_off));
        evaluation.rerun.change = change_text(plan_, switched_off);
        evaluation.outcome = holds ? Outcome::confirmed : Outcome::chance;
        evaluation.text = what_if_text(evaluation, worst, *fault);
        findings_.emplace_back(finding_for(*fault, worst)).what_if = evaluation;
        if (holds) {
            harmful_faults_.insert(fault);
        }
    }
}

/// Any change to a run alters its random draws, and that alone can bring samples back.
bool CauseTester::holds_with_other_seeds(const Cause& fault, const ObservedSymptom& observed) {
    constexpr std::array<u64, 3> seed_offsets = {1, 2, 3};
    return std::ranges::all_of(seed_offsets, [&](u64 offset) {
        const Variation with = reseeded({}, offset);
        const Variation switched_off = reseeded(switching_off({&fault}), offset);
        run_all({with, switched_off});
        return improvement(observed.event, run(with), run(switched_off)).amount / observed.amount > 0.5;
    });
}

void CauseTester::test_inherent_causes() {
    const Variation baseline =
        does_same_work(switching_off(harmful_faults_)) ? switching_off(harmful_faults_) : Variation{};
    std::vector<std::pair<const Cause*, Test>> tests;
    std::set<Variation> wanted;
    for (const ObservedSymptom& observed : run(baseline).symptoms) {
        const std::vector<const Cause*> causes = causes_of(observed.symptom, plan_.machine);
        const bool is_covered = baseline == Variation{} && harmful_faults_.contains(causes.front());
        if (matters(observed) && !is_covered) {
            Variation rerun = baseline;
            std::ranges::copy(switching_off({causes.back()}).settings, std::back_inserter(rerun.settings));
            rerun = with_retry(rerun, *causes.back(), observed, plan_, result_);
            tests.emplace_back(causes.back(), Test{&observed, baseline, rerun});
            wanted.insert(rerun);
        }
    }
    run_all(wanted);
    Variation fixed = baseline;
    for (const auto& [cause, test] : tests) {
        if (test.rerun != test.baseline && what_if(test).confirmed()) {
            std::ranges::copy(switching_off({cause}).settings, std::back_inserter(fixed.settings));
        }
    }
    for (const auto& [cause, test] : tests) {
        report(*cause, retested_if_masked(*cause, test, fixed));
    }
}

/// A second cause may swallow the samples that come back, as a full ring buffer does those of a throttled
/// event. The test is then repeated on `fixed`, in which the confirmed causes are switched off.
CauseTester::Test CauseTester::retested_if_masked(const Cause& cause, const Test& test,
                                                  const Variation& fixed) {
    if (fixed == test.baseline || cause.switch_off.empty() || what_if(test).confirmed()) {
        return test;
    }
    Test again{worst_symptom_of(cause, run(fixed)), fixed, fixed};
    std::ranges::copy(switching_off({&cause}).settings, std::back_inserter(again.rerun.settings));
    return again.observed != nullptr && does_same_work(fixed) && what_if(again).confirmed() ? again : test;
}

WhatIf CauseTester::what_if(const Test& test) {
    WhatIf result = evaluate_rerun(*test.observed, run(test.baseline), run(test.rerun));
    result.baseline.change = change_text(plan_, test.baseline);
    result.rerun.change = change_text(plan_, test.rerun);
    // The finding is about the first run, so what that run booked must have come back too.
    const ObservedSymptom* in_original = original().find_symptom(test.observed->symptom);
    if (!does_same_work(test.rerun)) {
        result.outcome = Outcome::other_work;
    } else if (result.confirmed() && in_original != nullptr && in_original->harmful &&
               !evaluate_rerun(*in_original, original(), run(test.rerun)).confirmed()) {
        result.outcome = Outcome::not_recovered;
    }
    return result;
}

void CauseTester::report(const Cause& cause, const Test& test) {
    if (is_reported(cause)) {
        return;
    }
    // If the original run shows the symptom, the finding quotes that run's figures.
    const ObservedSymptom* in_original = original().find_symptom(test.observed->symptom);
    const bool is_hidden = in_original == nullptr || !in_original->harmful ||
                           in_original->event != test.observed->event ||
                           in_original->measure != test.observed->measure;
    // A cause that did this run no harm, and that no rerun can test, would be mere speculation.
    if (is_hidden && test.rerun == test.baseline && (in_original == nullptr || !in_original->harmful)) {
        return;
    }
    Finding& finding = findings_.emplace_back(finding_for(cause, is_hidden ? *test.observed : *in_original));
    if (is_hidden) {
        finding.text +=
            " Another fault hides it, so this figure and the evidence are from a run without that one.";
        finding.moment.reset();
        finding.share =
            in_original != nullptr && in_original->event == test.observed->event ? in_original->share : 0;
        finding.severity = finding.share;
    }
    if (test.rerun != test.baseline) {
        finding.what_if = what_if(test);
        finding.what_if->text = what_if_text(*finding.what_if, *test.observed, cause);
    }
}

}  // namespace

std::vector<Finding> tested_findings(const RunPlan& plan, const RunResult& result, const Rerun& rerun) {
    return CauseTester(plan, result, rerun).findings();
}

}  // namespace pmusim
