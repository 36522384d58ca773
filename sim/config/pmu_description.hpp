#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/events.hpp"
#include "sim/config/settings.hpp"

namespace pmusim {

/// One of a PMU's events.
struct PmuEvent {
    enum class Fidelity : u8 { exact, approximate, not_modelled };
    static inline const std::vector<std::string_view> fidelity_names = {"exact", "approximate",
                                                                        "not modelled"};

    std::string name;
    u32 code = 0;
    EventSet counts = 0;
    Fidelity fidelity = Fidelity::exact;
    std::string meaning;
};

struct PmuDescription {
    /// Linux's name for it.
    std::string name;
    unsigned counters = 0;
    u8 idcode = 0;
    /// In order of code.
    std::vector<PmuEvent> events;

    std::map<u32, EventSet> modelled_events() const;
};

PmuDescription read_pmu(Settings& settings);

}  // namespace pmusim
