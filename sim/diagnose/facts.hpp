#pragma once

// Facts are the named figures that the rules of configs/diagnosis.toml test and quote. A subject is one thing
// that a rule can be about, with its facts. Every subject of a kind has the same names, known or not.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

class Facts {
public:
    struct Fact {
        /// A condition on a fact that is not known is false.
        bool is_known = false;
        double number = 0;
        std::string text;
    };
    using Number = std::optional<double>;

    // Each of these differs in how the rules' wording prints the value.
    void amount(const std::string& name, Number value);
    void share(const std::string& name, Number value);
    void seconds(const std::string& name, Number value);
    void hertz(const std::string& name, Number value);
    /// A moment is in seconds from the start of a recording.
    void moment(const std::string& name, Number value);
    void flag(const std::string& name, bool value) { amount(name, value ? 1 : 0); }
    /// An empty text is not known.
    void text(const std::string& name, std::string value);
    /// The number of the fact is the size of the set, and its text is like "CPUs 0, 2 and 3".
    void cpus(const std::string& name, const CpuSet& set);

    /// Throws if there is no such name, which is a mistake in a rule.
    const Fact& at(const std::string& name) const;
    CpuSet cpus_of(const std::string& name) const;

private:
    std::map<std::string, Fact> facts_;
    std::map<std::string, CpuSet> cpu_sets_;
};

struct Subject {
    /// This is a rule's `about`.
    std::string_view kind;
    Facts facts;
    std::optional<std::size_t> recording;
    std::optional<std::size_t> event;
};

/// Returns the ratio, or nothing if either number is unknown or the divisor is 0.
Facts::Number ratio(Facts::Number dividend, Facts::Number divisor);

/// Returns the value if the condition holds, and nothing otherwise.
inline Facts::Number known_if(bool condition, Facts::Number value) {
    return condition ? value : std::nullopt;
}

/// Adds the facts `family` and `kernel`, which are like "arm32" and 419.
void add_platform_facts(Facts& facts, std::string_view architecture, std::string_view release);

/// Returns the number of kinds of core that anything in the observations shows, or 0.
std::size_t kinds_of_core(const Observations& observations);

/// Returns whether sysfs or the kernel's log shows a PMU of the CPUs.
bool kernel_has_pmu(const Observations& observations);

// Each of these adds the subjects of one part of the observations.
void add_recording_subjects(const Observations& observations, std::vector<Subject>& subjects);
void add_count_subjects(const Observations& observations, std::vector<Subject>& subjects);
void add_system_subjects(const Observations& observations, std::vector<Subject>& subjects);
void add_probe_subjects(const Observations& observations, std::vector<Subject>& subjects);

}  // namespace pmusim::diagnose
