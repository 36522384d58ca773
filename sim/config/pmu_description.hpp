#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/events.hpp"
#include "kernel/common/platform.hpp"
#include "kernel/common/settings.hpp"
#include "sim/config/settings.hpp"

namespace pmusim {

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
    /// With one of these errata, an ARM PMU fails to flag an overflow that comes within `window_cycles` of a
    /// write.
    struct Errata {
        /// This erratum affects every counter, and any write to CP15 triggers it.
        bool cp15_write_loses_overflow = false;
        /// This erratum spares the cycle counter, and only writes to the PMU trigger it.
        bool event_counter_loses_overflow = false;
        u64 window_cycles = 0;
    };

    /// This is Linux's name for the PMU.
    std::string name;
    /// Boards and other kernels show the PMU under these names, which an event may use too.
    std::vector<std::string> aliases;
    PmuArchitecture architecture = PmuArchitecture::armv7;
    unsigned counters = 0;

    // Only ARM PMUs use these members.
    u8 idcode = 0;
    Errata errata;

    // Only MIPS PMUs use these members.
    bool wide = false;
    bool even_odd = false;
    /// The event numbers that mean the same on even and odd counters.
    std::set<u32> either_counter;

    /// The events are sorted by code.
    std::vector<PmuEvent> events;
    Platform::UnlistedEvents unlisted_events = Platform::UnlistedEvents::absent;

    std::map<u32, EventSet> modelled_events() const;
    std::set<u32> unmodelled_events() const;
};

PmuDescription read_pmu(Settings& settings);
/// Reads a revision such as "r2p10", and returns its major and minor numbers.
std::pair<u64, u64> read_revision(Settings& settings, const std::string& key);

}  // namespace pmusim
