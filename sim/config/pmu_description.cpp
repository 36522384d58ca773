#include "sim/config/pmu_description.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "host/numbers.hpp"
#include "pmu/mips_pmu_registers.hpp"

namespace pmusim {
namespace {

PmuEvent read_event(Settings& settings, const std::string& name) {
    const std::string table = "core.events." + name;
    PmuEvent event{
        .name = name,
        .code = static_cast<u32>(settings.integer(table + ".code", {0, 0xff})),
        .fidelity = settings.choice<PmuEvent::Fidelity>(table + ".fidelity", PmuEvent::fidelity_names),
        .meaning = settings.text(table + ".meaning")};
    const std::string counts = table + ".counts";
    if (event.fidelity != PmuEvent::Fidelity::not_modelled || settings.has(counts)) {
        for (const std::string& counted : settings.texts(counts)) {
            event.counts |= set_of(static_cast<Event>(settings.index_among(counts, counted, event_names)));
        }
    }
    return event;
}

/// A counter has one meaning for each code, so two names may share a code only if they count the same.
void check_codes(Settings& settings, const std::vector<PmuEvent>& events) {
    std::map<u32, const PmuEvent*> by_code;
    for (const PmuEvent& event : events) {
        if (event.fidelity == PmuEvent::Fidelity::not_modelled) {
            continue;
        }
        const PmuEvent& other = *by_code.try_emplace(event.code, &event).first->second;
        if (other.counts != event.counts) {
            const auto key_of = [](const PmuEvent& each) {
                return fmt::format("core.events.{}.code", each.name);
            };
            const bool from_user = settings.entries().at(key_of(event)).from_user;
            settings.reject(key_of(from_user ? event : other),
                            fmt::format("'{0}' has that code and counts something else; choose a free code, "
                                        "or change core.events.{0}.counts",
                                        (from_user ? other : event).name));
        }
    }
}

/// Unless a file sets it, an erratum is present if board.core_revision is not newer than its last revision.
bool read_erratum(Settings& settings, const std::string& name) {
    const std::string key = "core.errata." + name;
    const std::string last = "core.last_revision_with." + name;
    const std::string revision = "board.core_revision";
    const bool affected = settings.has(last) && settings.has(revision) &&
                          read_revision(settings, revision) <= read_revision(settings, last);
    if (!settings.has(key)) {
        settings.set(key, {.values = {affected}, .text = affected ? "true" : "false", .origin = revision});
    }
    return settings.flag(key);
}

void read_arm_parts(Settings& settings, PmuDescription& pmu) {
    constexpr u64 longest_window = 1'000'000;
    pmu.counters = settings.integer("core.pmu.counters", {0, 31});
    pmu.idcode = settings.integer("core.pmu.idcode", {0, 0xff});
    if (pmu.architecture == PmuArchitecture::armv7) {
        pmu.errata = {read_erratum(settings, "cp15_write_loses_overflow"),
                      read_erratum(settings, "event_counter_loses_overflow"),
                      settings.integer("core.errata.window_cycles", {1, longest_window})};
    }
}

void read_mips_parts(Settings& settings, PmuDescription& pmu) {
    pmu.counters = settings.integer("core.pmu.counters", {1, mips_pmu::most_counters});
    pmu.wide = settings.flag("core.pmu.wide");
    pmu.even_odd = settings.flag("core.pmu.even_odd");
    if (pmu.even_odd) {
        const std::vector<u64> numbers =
            settings.integers("core.pmu.either_counter", {0, mips_pmu::odd_event - 1});
        pmu.either_counter.insert(numbers.begin(), numbers.end());
    }
}

}  // namespace

std::pair<u64, u64> read_revision(Settings& settings, const std::string& key) {
    const std::string text = settings.text(key);
    if (const std::size_t patch = text.find('p'); text.starts_with('r') && patch != std::string::npos) {
        const std::optional<u64> major = parse_digits(text.substr(1, patch - 1), 10);
        const std::optional<u64> minor = parse_digits(text.substr(patch + 1), 10);
        if (major && minor) {
            return {*major, *minor};
        }
    }
    settings.reject(key, "must be a revision as ARM writes it, such as \"r1p2\"");
}

PmuDescription read_pmu(Settings& settings) {
    PmuDescription pmu{.name = settings.text("core.pmu.name"),
                       .aliases = settings.texts("core.pmu.aliases"),
                       .architecture = settings.choice<PmuArchitecture>("core.pmu.architecture",
                                                                        {"armv7", "pmuv3", "mips"})};
    if (pmu.architecture == PmuArchitecture::mips) {
        read_mips_parts(settings, pmu);
    } else {
        read_arm_parts(settings, pmu);
    }
    pmu.unlisted_events = settings.choice<Platform::UnlistedEvents>("core.pmu.unlisted_events",
                                                                    {"absent", "refused", "not-modelled"});
    // Any board may give a revision, even if no erratum depends on it.
    if (const std::string key = "board.core_revision"; settings.has(key)) {
        read_revision(settings, key);
    }
    for (const std::string& name : settings.children("core.events")) {
        pmu.events.push_back(read_event(settings, name));
    }
    std::ranges::sort(pmu.events, {}, [](const PmuEvent& event) { return std::tie(event.code, event.name); });
    check_codes(settings, pmu.events);
    return pmu;
}

std::map<u32, EventSet> PmuDescription::modelled_events() const {
    std::map<u32, EventSet> modelled;
    for (const PmuEvent& event : events) {
        if (event.fidelity != PmuEvent::Fidelity::not_modelled) {
            modelled[event.code] = event.counts;
            if (either_counter.contains(event.code)) {
                modelled[event.code + mips_pmu::odd_event] = event.counts;
            }
        }
    }
    return modelled;
}

std::set<u32> PmuDescription::unmodelled_events() const {
    std::set<u32> codes;
    for (const PmuEvent& event : events) {
        if (event.fidelity == PmuEvent::Fidelity::not_modelled) {
            codes.insert(event.code);
        }
    }
    return codes;
}

}  // namespace pmusim
