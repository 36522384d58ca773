#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/events.hpp"

namespace pmusim {

/// What the kernel is told about the board, as a device tree would tell it. It sees no other wiring.
struct Platform {
    struct Gic {
        u64 distributor = 0;
        u64 cpu_interface = 0;
    };

    struct Timer {
        u64 address = 0;
        u32 interrupt = 0;
        u64 hz = 0;
    };

    struct Counter {
        u64 address = 0;
        u64 hz = 0;
    };

    /// The way of one core's PMU interrupt through its cross-trigger interface.
    struct CtiRoute {
        u64 address = 0;
        u32 trigger_in = 0;
        u32 channel = 0;
        u32 trigger_out = 0;
    };

    struct Pmu {
        std::string name;
        /// One for each CPU.
        std::vector<u32> interrupts;
        /// One for each CPU, or none.
        std::vector<CtiRoute> cti_routes;
        /// What each code counts. An event outside it is refused rather than left at a silent zero.
        std::map<u32, EventSet> modelled_events;
    };

    u64 kernel_text = 0;
    Gic gic;
    Timer timer;
    Counter clock_source;
    Pmu pmu;
};

}  // namespace pmusim
