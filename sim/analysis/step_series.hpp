#pragma once

#include <vector>

#include "base/clock.hpp"

namespace pmusim {

/// Records, in bounded memory, a range of positive values that changes in steps. When there are too many
/// steps, the neighbours that differ least are joined, so a large jump keeps its exact time.
class StepSeries {
public:
    /// A step lasts until the next step. A `most` of 0 means that there is no value.
    struct Step {
        Picoseconds from = 0;
        double least = 0;
        double most = 0;
    };

    explicit StepSeries(std::size_t most_steps) : most_steps_(most_steps) {}

    const std::vector<Step>& steps() const { return steps_; }
    /// Appends a step. CPUs are simulated in turns, so its time may be a little before the last step's; it is
    /// then moved up to that time.
    void add(Step step);

private:
    void thin_out();

    std::size_t most_steps_;
    std::vector<Step> steps_;
};

}  // namespace pmusim
