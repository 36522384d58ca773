#include "sim/config/pmu_description.hpp"

#include <algorithm>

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
            event.counts |= bit(settings.index_among(counts, counted, event_names));
        }
    }
    return event;
}

}  // namespace

PmuDescription read_pmu(Settings& settings) {
    PmuDescription pmu{.name = settings.text("core.pmu.name"),
                       .counters = static_cast<unsigned>(settings.integer("core.pmu.counters", {0, 31})),
                       .idcode = static_cast<u8>(settings.integer("core.pmu.idcode", {0, 0xff}))};
    for (const std::string& name : settings.children("core.events")) {
        pmu.events.push_back(read_event(settings, name));
    }
    std::ranges::stable_sort(pmu.events, {}, &PmuEvent::code);
    return pmu;
}

std::map<u32, EventSet> PmuDescription::modelled_events() const {
    std::map<u32, EventSet> modelled;
    for (const PmuEvent& event : events) {
        if (event.fidelity != PmuEvent::Fidelity::not_modelled) {
            modelled[event.code] = event.counts;
        }
    }
    return modelled;
}

}  // namespace pmusim
