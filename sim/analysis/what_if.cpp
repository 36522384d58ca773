#include "sim/analysis/what_if.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "sim/analysis/wording.hpp"

namespace pmusim {
namespace {

/// In the order of their file.
using Causes = std::set<const Cause*>;
using Outcome = WhatIf::Outcome;

/// The worst of those that the cause can give, if any does harm.
const ObservedSymptom* harm_by(const Cause& cause, const RunDigest& run) {
    const auto found = std::ranges::find_if(run.signs, [&](const ObservedSymptom& sign) {
        return sign.harmful && std::ranges::count(cause.symptoms, sign.symptom) > 0;
    });
    return found == run.signs.end() ? nullptr : &*found;
}

Causes without(Causes causes, const Cause* cause) {
    causes.erase(cause);
    return causes;
}

Variation reseeded(Variation variation, u64 seed_offset) {
    variation.seed_offset = seed_offset;
    return variation;
}

/// How much nearer to what was due the event came in `after`, as a sign of the run `before`.
ObservedSymptom improvement(std::size_t event, const RunDigest& before, const RunDigest& after) {
    const EventFigures& was = before.events[event].figures;
    const EventFigures& is = after.events[event].figures;
    const bool samples = was.expected_samples > 0;
    const double due = samples ? was.expected_samples : static_cast<double>(was.true_count);
    const double got = samples ? static_cast<double>(was.samples) : static_cast<double>(was.count);
    ObservedSymptom sign{.event = event, .measure = samples ? Measure::samples : Measure::count};
    // A rerun that overshoots what was due has its own error, which counts against it.
    const double back = recovered(sign.measure, was, is);
    const double nearer = std::max(0.0, std::abs(due - got) - std::abs(due - got - back));
    sign.amount = std::copysign(nearer, due - got);
    sign.share = nearer / std::max(due, 1.0);
    const double otherwise = std::max(std::abs(got + sign.amount), 1.0);
    sign.severity = samples ? nearer / otherwise : sign.share;
    sign.harmful = sign.severity > harmful_share && exceeds_noise(nearer, otherwise);
    return sign;
}

/// Names the entry of the ledger that holds most of what a fault cost.
std::string moved_entry_text(const ObservedSymptom& sign, const RunDigest& before, const RunDigest& after) {
    const RunDigest::Event& was = before.events[sign.event];
    const RunDigest::Event& is = after.events[sign.event];
    if (sign.measure == Measure::count) {
        return fmt::format("perf counted {} with it, and {} without.",
                           amount_text(static_cast<double>(was.figures.count)),
                           amount_text(static_cast<double>(is.figures.count)));
    }
    const auto fall = [&](std::size_t loss) { return (was.ledger[loss] - is.ledger[loss]) * sign.amount; };
    std::size_t most = 0;
    for (std::size_t loss = 0; loss < was.ledger.size(); ++loss) {
        most = fall(loss) > fall(most) ? loss : most;
    }
    return fmt::format("The ledger's entry {} is {} with it, and {} without.", loss_labels[most].id,
                       amount_text(was.ledger[most]), amount_text(is.ledger[most]));
}

class Inquiry {
public:
    Inquiry(const RunPlan& plan, const RunResult& result, const Rerun& rerun)
        : plan_(plan), result_(result), rerun_(rerun), runs_{{Variation{}, digest_of(plan, result)}} {}

    std::vector<Finding> findings() {
        gather_faults();
        test_faults();
        test_faults_without_signs();
        test_the_rest();
        std::ranges::stable_sort(findings_, std::greater{}, [](const Finding& finding) {
            return std::pair(finding.severity, finding.share);
        });
        return findings_;
    }

private:
    /// A run that shows a sign, and a rerun that differs from it in one cause.
    struct Test {
        const ObservedSymptom* sign = nullptr;
        Variation baseline;
        Variation rerun;
    };

    const RunDigest& original() const { return runs_.at({}); }

    Variation mending(const Causes& causes) const {
        Variation variation;
        for (const Cause* cause : causes) {
            std::ranges::copy(settings_against(*cause, plan_.machine),
                              std::back_inserter(variation.settings));
        }
        return variation;
    }

    /// Runs those that have not been run, side by side.
    void prepare(const std::set<Variation>& variations) {
        std::vector<Variation> wanted;
        std::ranges::copy_if(variations, std::back_inserter(wanted),
                             [&](const Variation& variation) { return !runs_.contains(variation); });
        std::vector<RunDigest> digests = wanted.empty() ? std::vector<RunDigest>{} : rerun_(wanted);
        for (std::size_t index = 0; index < wanted.size(); ++index) {
            runs_.emplace(wanted[index], std::move(digests[index]));
        }
    }

    const RunDigest& run(const Variation& variation) {
        prepare({variation});
        return runs_.at(variation);
    }

    bool does_same_work(const Variation& variation) {
        return is_same_work(original().work, run(variation).work);
    }

    /// A symptom of which the original run has no trace is the rerun's own affair, unless it would be
    /// any rerun's.
    bool matters(const ObservedSymptom& sign) const {
        return sign.harmful && (sign.recurs || original().sign_of(sign.symptom) != nullptr);
    }

    void gather_faults();
    void test_faults();
    std::optional<Test> test_of(const Cause& suspect);
    void test_faults_without_signs();
    bool holds_with_other_seeds(const Cause& fault, const ObservedSymptom& sign);
    void test_the_rest();
    Test retested_if_masked(const Cause& cause, const Test& test, const Variation& cured);
    WhatIf what_if(const Test& test);
    void report(const Cause& cause, const Test& test);
    bool is_reported(const Cause& cause) const {
        return std::ranges::count(findings_, cause.id, &Finding::id) > 0;
    }

    const RunPlan& plan_;
    const RunResult& result_;
    const Rerun& rerun_;
    std::map<Variation, RunDigest> runs_;
    Causes suspects_;
    Causes guilty_;
    std::vector<Finding> findings_;
};

void Inquiry::gather_faults() {
    for (std::size_t known = never; known != suspects_.size() && does_same_work(mending(suspects_));) {
        known = suspects_.size();
        for (const ObservedSymptom& sign : run(mending(suspects_)).signs) {
            if (matters(sign)) {
                std::ranges::copy_if(causes_of(sign.symptom, plan_.machine),
                                     std::inserter(suspects_, suspects_.end()), &Cause::is_fault);
            }
        }
    }
}

void Inquiry::test_faults() {
    std::set<Variation> wanted;
    for (const Cause* suspect : suspects_) {
        wanted.insert({mending({suspect}), mending(without(suspects_, suspect))});
    }
    prepare(wanted);
    for (const Cause* suspect : suspects_) {
        if (const std::optional<Test> test = test_of(*suspect)) {
            report(*suspect, *test);
            guilty_.insert(suspect);
        }
    }
}

/// The test that shows a suspect's guilt best. There is none for one that is innocent.
std::optional<Inquiry::Test> Inquiry::test_of(const Cause& suspect) {
    const Variation others = mending(without(suspects_, &suspect));
    const Test alone{harm_by(suspect, original()), {}, mending({&suspect})};
    const Test last{harm_by(suspect, run(others)), others, mending(suspects_)};
    std::optional<Test> unconfirmed;
    for (const Test& test : {alone, last}) {
        if (test.sign == nullptr || !does_same_work(test.baseline)) {
            continue;
        }
        const Outcome outcome = what_if(test).outcome;
        if (outcome == Outcome::confirmed) {
            return test;
        }
        // A rerun that did other work clears nobody, so the likeliest cause stands.
        const bool stands = outcome == Outcome::other_work
                                ? causes_of(test.sign->symptom, plan_.machine).front() == &suspect
                                : is_cured(*test.sign, run(test.rerun));
        if (stands && !unconfirmed) {
            unconfirmed = test;
        }
    }
    return unconfirmed;
}

/// A fault can do harm that the ledger books elsewhere: a missing tick prolongs a throttle, for one. So each
/// of the machine's other faults is switched off, to see whether samples come back.
void Inquiry::test_faults_without_signs() {
    // A difference of this size is worth telling of even if other seeds do not show it.
    constexpr double glaring_share = 0.25;
    if (std::ranges::none_of(original().signs, &ObservedSymptom::harmful)) {
        return;
    }
    std::vector<const Cause*> faults = faults_of(plan_.machine);
    std::erase_if(faults, [&](const Cause* fault) { return is_reported(*fault); });
    std::set<Variation> wanted;
    for (const Cause* fault : faults) {
        wanted.insert(mending({fault}));
    }
    prepare(wanted);

    for (const Cause* fault : faults) {
        const Variation mended = mending({fault});
        ObservedSymptom worst;
        for (std::size_t event = 0; event < original().events.size(); ++event) {
            const ObservedSymptom sign = improvement(event, original(), run(mended));
            worst = sign.harmful && sign.severity > worst.severity ? sign : worst;
        }
        if (!worst.harmful || !does_same_work(mended) || is_reported(*fault)) {
            continue;
        }
        const bool holds = holds_with_other_seeds(*fault, worst);
        if (!holds && worst.severity < glaring_share) {
            continue;
        }
        worst.text =
            harm_text(worst, plan_.measurement.events[worst.event].name,
                      original().events[worst.event].figures) +
            " The ledger books that to other entries, so the figure is from a run without this fault.";
        worst.evidence = {moved_entry_text(worst, original(), run(mended))};
        WhatIf judged = judge(worst, original(), run(mended));
        judged.rerun.change = change_text(plan_, mended);
        judged.outcome = holds ? Outcome::confirmed : Outcome::chance;
        judged.text = what_if_text(judged, worst, *fault);
        findings_.emplace_back(finding_for(*fault, worst)).what_if = judged;
        if (holds) {
            guilty_.insert(fault);
        }
    }
}

/// Any change to a run sends its random draws another way, and that alone can bring samples back.
bool Inquiry::holds_with_other_seeds(const Cause& fault, const ObservedSymptom& sign) {
    constexpr std::array<u64, 3> seed_offsets = {1, 2, 3};
    return std::ranges::all_of(seed_offsets, [&](u64 offset) {
        const Variation with = reseeded({}, offset);
        const Variation mended = reseeded(mending({&fault}), offset);
        prepare({with, mended});
        return improvement(sign.event, run(with), run(mended)).amount / sign.amount > 0.5;
    });
}

void Inquiry::test_the_rest() {
    const Variation baseline = does_same_work(mending(guilty_)) ? mending(guilty_) : Variation{};
    std::vector<std::pair<const Cause*, Test>> tests;
    std::set<Variation> wanted;
    for (const ObservedSymptom& sign : run(baseline).signs) {
        const std::vector<const Cause*> causes = causes_of(sign.symptom, plan_.machine);
        const bool is_told = baseline == Variation{} && guilty_.contains(causes.front());
        if (matters(sign) && !is_told) {
            Variation rerun = baseline;
            std::ranges::copy(mending({causes.back()}).settings, std::back_inserter(rerun.settings));
            rerun = with_retry(rerun, *causes.back(), sign, plan_, result_);
            tests.emplace_back(causes.back(), Test{&sign, baseline, rerun});
            wanted.insert(rerun);
        }
    }
    prepare(wanted);
    Variation cured = baseline;
    for (const auto& [cause, test] : tests) {
        if (test.rerun != test.baseline && what_if(test).confirmed()) {
            std::ranges::copy(mending({cause}).settings, std::back_inserter(cured.settings));
        }
    }
    for (const auto& [cause, test] : tests) {
        report(*cause, retested_if_masked(*cause, test, cured));
    }
}

/// A second cause may swallow the samples that come back, as a full ring buffer does those of a throttled
/// event. `cured` is without the causes that have been confirmed.
Inquiry::Test Inquiry::retested_if_masked(const Cause& cause, const Test& test, const Variation& cured) {
    if (cured == test.baseline || cause.switch_off.empty() || what_if(test).confirmed()) {
        return test;
    }
    Test again{harm_by(cause, run(cured)), cured, cured};
    std::ranges::copy(mending({&cause}).settings, std::back_inserter(again.rerun.settings));
    return again.sign != nullptr && does_same_work(cured) && what_if(again).confirmed() ? again : test;
}

WhatIf Inquiry::what_if(const Test& test) {
    WhatIf result = judge(*test.sign, run(test.baseline), run(test.rerun));
    result.baseline.change = change_text(plan_, test.baseline);
    result.rerun.change = change_text(plan_, test.rerun);
    // The finding is about the first run, so what that run booked must have come back too.
    const ObservedSymptom* as_it_was = original().sign_of(test.sign->symptom);
    if (!does_same_work(test.rerun)) {
        result.outcome = Outcome::other_work;
    } else if (result.confirmed() && as_it_was != nullptr && as_it_was->harmful &&
               !judge(*as_it_was, original(), run(test.rerun)).confirmed()) {
        result.outcome = Outcome::not_recovered;
    }
    return result;
}

void Inquiry::report(const Cause& cause, const Test& test) {
    if (is_reported(cause)) {
        return;
    }
    // What the original run shows is told as it showed it.
    const ObservedSymptom* as_it_was = original().sign_of(test.sign->symptom);
    const bool is_hidden = as_it_was == nullptr || !as_it_was->harmful ||
                           as_it_was->event != test.sign->event || as_it_was->measure != test.sign->measure;
    // A cause that did this run no harm, and that no rerun can test, would be mere speculation.
    if (is_hidden && test.rerun == test.baseline && (as_it_was == nullptr || !as_it_was->harmful)) {
        return;
    }
    Finding& finding = findings_.emplace_back(finding_for(cause, is_hidden ? *test.sign : *as_it_was));
    if (is_hidden) {
        finding.text +=
            " Another fault hides it, so this figure and the evidence are from a run without that one.";
        finding.moment.reset();
        finding.share = as_it_was != nullptr && as_it_was->event == test.sign->event ? as_it_was->share : 0;
        finding.severity = finding.share;
    }
    if (test.rerun != test.baseline) {
        finding.what_if = what_if(test);
        finding.what_if->text = what_if_text(*finding.what_if, *test.sign, cause);
    }
}

}  // namespace

std::vector<Finding> tested_findings(const RunPlan& plan, const RunResult& result, const Rerun& rerun) {
    return Inquiry(plan, result, rerun).findings();
}

}  // namespace pmusim
