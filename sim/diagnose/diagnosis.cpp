#include "sim/diagnose/diagnosis.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "sim/analysis/wording.hpp"
#include "sim/diagnose/rules.hpp"

namespace pmusim::diagnose {
namespace {

struct Match {
    const Rule* rule;
    Finding finding;
    double harm;

    bool is_doubtful() const { return finding.confidence == Confidence::possible; }
    /// The finding to act on is a fault that is not in doubt, and of several the one that does most harm.
    auto rank() const {
        return std::tuple(is_doubtful(), !finding.is_fault, -harm, finding.confidence, rule);
    }
};

/// Of the rules with one id, only the first that holds for a subject applies to it.
std::vector<Match> matches_in(const Observations& observations) {
    std::vector<Match> matches;
    for (const Subject& subject : subjects_of(observations)) {
        std::set<std::string> found;
        for (const Rule& rule : known_rules()) {
            if (rule.applies_to(subject) && found.insert(rule.finding.id).second) {
                const double harm = rule.harm.empty() ? 1 : subject.facts.at(rule.harm).number;
                Match& match = matches.emplace_back(Match{&rule, rule.finding_for(subject), harm});
                if (subject.kind == "event" && observations.recordings.size() != 1) {
                    match.finding.text.insert(0, subject.facts.at("file").text + ": ");
                }
            }
        }
    }
    std::ranges::stable_sort(matches, {}, &Match::rank);
    return matches;
}

/// A cause that accounts for another's evidence displaces it, unless that one is surer.
void drop_explained(std::vector<Match>& matches) {
    std::map<std::string, Confidence> explained;
    for (const Match& match : matches) {
        for (const std::string& id : match.rule->explains) {
            Confidence& surest = explained.emplace(id, match.finding.confidence).first->second;
            surest = std::min(surest, match.finding.confidence);
        }
    }
    std::erase_if(matches, [&](const Match& match) {
        const auto found = explained.find(match.finding.id);
        return found != explained.end() && found->second <= match.finding.confidence;
    });
}

/// Makes one finding of each cause. The surest match words it, and the others add their evidence.
std::vector<Finding> merged(const std::vector<Match>& matches) {
    constexpr std::size_t most_evidence = 8;
    std::vector<Finding> findings;
    for (const Match& match : matches) {
        const auto same = std::ranges::find(findings, match.finding.id, &Finding::id);
        if (same == findings.end()) {
            findings.push_back(match.finding);
            continue;
        }
        Finding other = match.finding;
        if (other.confidence < same->confidence && other.is_fault == same->is_fault) {
            std::swap(other, *same);
        }
        same->rate_limit = same->rate_limit ? same->rate_limit : other.rate_limit;
        same->variant = same->variant.empty() ? other.variant : same->variant;
        if (same->evidence.size() < most_evidence && other.text != same->text &&
            std::ranges::count(same->evidence, other.text) == 0) {
            same->evidence.push_back(other.text);
        }
    }
    return findings;
}

std::string lower_first(std::string title) {
    // A title may start with an abbreviation or with the name perf.
    if (title.size() > 1 && std::isupper(title[1]) == 0) {
        title[0] = static_cast<char>(std::tolower(title[0]));
    }
    return title;
}

std::string verdict_of(const std::vector<Finding>& findings, const Observations& observations) {
    if (findings.empty()) {
        const std::vector<ProbeRun>& runs = observations.probe;
        if (runs.empty()) {
            return "This evidence shows nothing wrong.";
        }
        const auto runs_in = [&](ProbeRun::Mode mode) {
            return std::ranges::count(runs, mode, &ProbeRun::mode);
        };
        return std::ranges::all_of(runs, &ProbeRun::succeeded) &&
                       runs_in(ProbeRun::Mode::frequency) == runs_in(ProbeRun::Mode::count)
                   ? "Nothing is wrong: every CPU that was probed counts and samples."
                   : "No fault shows, but some of the probe's runs failed or were left out. The .txt files "
                     "in its archive have perf's output.";
    }
    const Finding& first = findings.front();
    const std::size_t others = findings.size() - 1;
    const std::string rest = others == 0 ? ""
                                         : fmt::format(" There {} {}.", others == 1 ? "is" : "are",
                                                       counted(others, "other finding"));
    if (first.confidence == Confidence::possible) {
        return fmt::format("No fault is clear, but possibly {}.{}", lower_first(first.title), rest);
    }
    const std::string cause =
        first.confidence == Confidence::certain ? first.title : "Most likely " + lower_first(first.title);
    return fmt::format("{}{}.{}", first.is_fault ? "" : "This evidence shows no fault of the board. ", cause,
                       rest);
}

}  // namespace

Diagnosis diagnose(const Observations& observations) {
    std::vector<Match> matches = matches_in(observations);
    drop_explained(matches);
    Diagnosis diagnosis{.findings = merged(matches)};
    diagnosis.verdict = verdict_of(diagnosis.findings, observations);
    for (const Finding& finding : diagnosis.findings) {
        const auto& step = finding.next_step;
        if (step && std::ranges::count(diagnosis.next_steps, step->command, &NextStep::command) == 0) {
            diagnosis.next_steps.push_back(*step);
        }
    }
    return diagnosis;
}

}  // namespace pmusim::diagnose
