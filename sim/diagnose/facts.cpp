#include "sim/diagnose/facts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "host/numbers.hpp"
#include "sim/analysis/wording.hpp"

namespace pmusim::diagnose {
namespace {

/// A damaged file can give any number, and the functions that word them take only those that fit 64 bits.
template <typename Word>
Facts::Fact fact_of(Facts::Number value, double largest, const Word& word) {
    if (!value || !std::isfinite(*value)) {
        return {};
    }
    return {true, *value, std::abs(*value) < largest ? word(*value) : fmt::format("{:.3g}", *value)};
}

constexpr double largest_amount = 1e19;

}  // namespace

void Facts::amount(const std::string& name, Number value) {
    facts_[name] = fact_of(value, largest_amount, amount_text);
}

void Facts::share(const std::string& name, Number value) {
    facts_[name] = fact_of(value, largest_amount, percent_text);
}

void Facts::seconds(const std::string& name, Number value) {
    facts_[name] = fact_of(value, largest_amount / picoseconds_per_second, [](double time) {
        return duration_text(static_cast<Picoseconds>(std::max(time, 0.0) * picoseconds_per_second));
    });
}

void Facts::hertz(const std::string& name, Number value) {
    facts_[name] = fact_of(value, largest_amount, [](double rate) {
        return rate >= 1e9 ? fmt::format("{:.2f} GHz", rate / 1e9) : fmt::format("{:.3g} MHz", rate / 1e6);
    });
}

void Facts::moment(const std::string& name, Number value) {
    facts_[name] = fact_of(value, largest_amount, [](double time) { return fmt::format("{:.6f} s", time); });
}

void Facts::text(const std::string& name, std::string value) {
    constexpr std::size_t longest = 400;
    if (value.size() > longest) {
        value = value.substr(0, longest) + "...";
    }
    facts_[name] = {!value.empty(), 0, std::move(value)};
}

void Facts::cpus(const std::string& name, const CpuSet& set) {
    constexpr std::size_t most_named = 12;
    std::string list = set.size() == 1 ? "CPU " : "CPUs ";
    std::size_t named = 0;
    for (const unsigned cpu : set) {
        if (++named > most_named) {
            list += fmt::format(" and {} more", set.size() - most_named);
            break;
        }
        list += fmt::format("{}{}", named == 1 ? "" : (named == set.size() ? " and " : ", "), cpu);
    }
    facts_[name] = {true, static_cast<double>(set.size()), set.empty() ? "no CPU" : list};
    cpu_sets_[name] = set;
}

const Facts::Fact& Facts::at(const std::string& name) const {
    const auto found = facts_.find(name);
    if (found == facts_.end()) {
        throw Error("a rule of the diagnosis names '{}', which is not a fact of its subject", name);
    }
    return found->second;
}

CpuSet Facts::cpus_of(const std::string& name) const {
    return cpu_sets_.at(name);
}

Facts::Number ratio(Facts::Number dividend, Facts::Number divisor) {
    return dividend && divisor && *divisor != 0 ? Facts::Number(*dividend / *divisor) : std::nullopt;
}

void add_platform_facts(Facts& facts, std::string_view architecture, std::string_view release) {
    // A 32-bit program on an arm64 kernel sees "armv8l".
    constexpr auto families = std::to_array<std::pair<std::string_view, const char*>>({{"aarch64", "arm64"},
                                                                                       {"arm64", "arm64"},
                                                                                       {"armv8", "arm64"},
                                                                                       {"arm", "arm32"},
                                                                                       {"mips", "mips"},
                                                                                       {"x86", "x86"},
                                                                                       {"i", "x86"},
                                                                                       {"", "other"}});
    const auto* family =
        std::ranges::find_if(families, [&](const auto& row) { return architecture.starts_with(row.first); });
    facts.text("family", architecture.empty() ? "unknown" : family->second);

    const std::size_t dot = std::min(release.find('.'), release.size());
    const std::string_view rest = release.substr(std::min(dot + 1, release.size()));
    const auto major = parse_digits(release.substr(0, dot), 10);
    const auto minor = parse_digits(rest.substr(0, rest.find_first_not_of("0123456789")), 10);
    facts.amount("kernel", major && minor ? Facts::Number(*major * 100 + *minor) : std::nullopt);
}

bool kernel_has_pmu(const Observations& observations) {
    return observations.sysfs_pmus
               ? !observations.sysfs_pmus->empty()
               : std::ranges::count(observations.messages, Message::Kind::pmu_enabled, &Message::kind) > 0;
}

std::size_t kinds_of_core(const Observations& observations) {
    std::set<unsigned> parts;
    for (const auto& [cpu, facts] : observations.cpus) {
        if (facts.part) {
            parts.insert(*facts.part);
        }
    }
    const auto& tree = observations.tree;
    const auto models = tree ? std::set(tree->cpus.begin(), tree->cpus.end()) : std::set<std::string>();
    return std::max(
        {parts.size(), models.size(), observations.sysfs_pmus ? observations.sysfs_pmus->size() : 0});
}

}  // namespace pmusim::diagnose
