#pragma once

#include "sim/analysis/interrupt_path.hpp"
#include "sim/analysis/overflow_capture.hpp"
#include "sim/analysis/run.hpp"

namespace pmusim {

/// What became of one overflow, in words.
struct OverflowJourney {
    struct Reading {
        RegisterValue value;
        std::string meaning;
    };

    struct Step {
        std::string part;
        std::string text;
        /// Empty if it never happened.
        std::optional<Picoseconds> when;
        std::vector<Reading> readings;
    };

    /// Its place among the user's events, unless the counter is the program's own.
    std::optional<u32> event;
    Picoseconds overflow_time = 0;
    /// The kernel's PMU handler ran for it.
    bool served = false;
    std::vector<Step> steps;
};

/// `path` is that of the capture's CPU.
OverflowJourney describe_overflow(const RunPlan& plan, const InterruptPath& path,
                                  const OverflowCapture& capture);

}  // namespace pmusim
