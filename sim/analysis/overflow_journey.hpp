#pragma once

#include "sim/analysis/interrupt_path.hpp"
#include "sim/analysis/overflow_capture.hpp"
#include "sim/analysis/run.hpp"

namespace pmusim {

/// A journey describes each step of one overflow, from the loading of the counter to the sample.
struct OverflowJourney {
    struct Reading {
        RegisterValue value;
        std::string meaning;
    };

    struct Step {
        std::string part;
        std::string text;
        /// This is empty if the step never happened.
        std::optional<Picoseconds> when;
        std::vector<Reading> readings;
    };

    /// This is the event's index among those that the user asked for. It is empty if the program drives the
    /// counter itself.
    std::optional<u32> event;
    Picoseconds overflow_time = 0;
    /// This is true if the kernel's PMU handler ran for the overflow.
    bool served = false;
    std::vector<Step> steps;
};

/// `path` must be the path from the capture's CPU.
OverflowJourney describe_overflow(const RunPlan& plan, const InterruptPath& path,
                                  const OverflowCapture& capture);

}  // namespace pmusim
