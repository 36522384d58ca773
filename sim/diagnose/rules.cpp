#include "sim/diagnose/rules.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <boost/algorithm/string/split.hpp>

#include "sim/config/built_in_files.hpp"
#include "sim/config/causes.hpp"
#include "sim/config/settings_file.hpp"

namespace pmusim::diagnose {
namespace {

constexpr auto relations =
    std::to_array<std::string_view>({"=", "!=", "<", "<=", ">", ">=", "has", "known", "unknown"});

class RuleReader {
public:
    RuleReader() : settings_(parse_settings(built_in_files().at(path), path)) {}

    std::vector<Rule> read() {
        std::vector<Rule> rules;
        for (const std::string& row : settings_.elements("rules")) {
            rules.push_back(read_rule(row + "."));
        }
        settings_.reject_unread();
        return rules;
    }

private:
    static constexpr const char* path = "configs/diagnosis.toml";

    std::string text(const std::string& key, const std::string& otherwise = "") {
        return settings_.has(key) ? paragraph(settings_, key) : otherwise;
    }

    std::vector<std::string> list(const std::string& key) {
        return settings_.has(key) ? settings_.texts(key) : std::vector<std::string>();
    }

    /// Reads a field that a rule may leave to its cause.
    std::string wording(const std::string& row, const std::string& id, const std::string& field,
                        std::string Cause::* of_explain = nullptr) {
        const auto cause = std::ranges::find(known_causes(), id, &Cause::id);
        const std::string shared =
            of_explain != nullptr && cause != known_causes().end() ? *cause.*of_explain : "";
        std::string found = text(row + field, text("causes." + id + "." + field, shared));
        if (found.empty()) {
            settings_.reject(row + "id", "neither the rule nor its cause has the field " + field);
        }
        return found;
    }

    Rule read_rule(const std::string& row) {
        const std::string id = settings_.text(row + "id");
        const auto flag = [&](const std::string& key, bool otherwise) {
            return settings_.has(key) ? settings_.flag(key) : otherwise;
        };
        Rule rule{.finding = {.id = id,
                              .variant = text(row + "variant"),
                              .confidence = settings_.choice<Confidence>(
                                  row + "confidence", {confidence_names.begin(), confidence_names.end()}),
                              .is_fault = flag(row + "fault", flag("causes." + id + ".fault", true)),
                              .title = wording(row, id, "title", &Cause::title),
                              .text = paragraph(settings_, row + "text"),
                              .effect = wording(row, id, "effect"),
                              .evidence = list(row + "evidence"),
                              .advice = wording(row, id, "advice", &Cause::advice),
                              .alternatives = list(row + "alternatives")},
                  .about = settings_.text(row + "about"),
                  .explains = list("causes." + id + ".explains"),
                  .harm = text(row + "harm"),
                  .moment = text(row + "moment"),
                  .cpus = text(row + "cpus"),
                  .rate_limit = text(row + "rate_limit")};
        if (settings_.has(row + "next")) {
            const std::string step = "steps." + settings_.text(row + "next");
            rule.finding.next_step = {settings_.text(step + ".command"), paragraph(settings_, step + ".why")};
        }
        for (const std::string& written : settings_.texts(row + "when")) {
            Rule::Condition& condition = rule.conditions.emplace_back();
            std::istringstream(written) >> condition.fact >> condition.relation >> condition.value;
            settings_.index_among(row + "when", condition.relation, relations);
        }
        return rule;
    }

    Settings settings_;
};

/// Replaces each ${name} with that fact's text. Returns nothing if one of the facts is not known.
std::optional<std::string> filled(std::string_view wording, const Facts& facts) {
    std::string text;
    bool is_known = true;
    for (std::size_t open = 0; (open = wording.find("${")) != std::string_view::npos;) {
        const std::size_t close = wording.find('}', open);
        const Facts::Fact& fact = facts.at(std::string(wording.substr(open + 2, close - open - 2)));
        is_known = is_known && fact.is_known;
        text.append(wording.substr(0, open)).append(fact.text);
        wording.remove_prefix(close + 1);
    }
    return is_known ? std::optional(text.append(wording)) : std::nullopt;
}

}  // namespace

bool Rule::Condition::holds(const Facts& facts) const {
    const Facts::Fact& known = facts.at(fact);
    if (!known.is_known || relation == "known" || relation == "unknown") {
        return relation == (known.is_known ? "known" : "unknown");
    }
    if (relation == "has") {
        return known.text.find(value) != std::string::npos;
    }
    if (value.find_first_of("0123456789") != 0) {
        std::vector<std::string> choices;
        boost::split(choices, value, [](char letter) { return letter == '|'; });
        return (std::ranges::count(choices, known.text) > 0) == (relation == "=");
    }
    const double bound = std::stod(value);
    if (known.number == bound) {
        return relation != "!=" && relation.ends_with('=');
    }
    return relation == "!=" || relation.starts_with(known.number < bound ? '<' : '>');
}

bool Rule::applies_to(const Subject& subject) const {
    return subject.kind == about && std::ranges::all_of(conditions, [&](const Condition& condition) {
               return condition.holds(subject.facts);
           });
}

Finding Rule::finding_for(const Subject& subject) const {
    const Facts& facts = subject.facts;
    Finding made = finding;
    made.text = filled(finding.text, facts).value_or("");
    made.evidence.clear();
    for (const std::string& wording : finding.evidence) {
        if (std::optional<std::string> line = filled(wording, facts)) {
            made.evidence.push_back(std::move(*line));
        }
    }
    made.recording = subject.recording;
    made.event = subject.event;
    made.cpus = cpus.empty() ? CpuSet() : facts.cpus_of(cpus);
    if (!moment.empty() && facts.at(moment).is_known) {
        made.moment = facts.at(moment).number;
    }
    if (!rate_limit.empty() && facts.at(rate_limit).is_known) {
        constexpr double highest_limit = 0x1p31;
        made.rate_limit = static_cast<u64>(std::clamp(facts.at(rate_limit).number, 1.0, highest_limit));
    }
    return made;
}

const std::vector<Rule>& known_rules() {
    static const std::vector<Rule> rules = RuleReader().read();
    return rules;
}

std::vector<Subject> subjects_of(const Observations& observations) {
    std::vector<Subject> subjects;
    add_probe_subjects(observations, subjects);
    add_recording_subjects(observations, subjects);
    add_count_subjects(observations, subjects);
    add_system_subjects(observations, subjects);
    return subjects;
}

}  // namespace pmusim::diagnose
