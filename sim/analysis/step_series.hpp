#pragma once

#include <vector>

#include "base/clock.hpp"

namespace pmusim {

/// A positive range that changes in steps, in bounded memory. When there are too many steps, the neighbours
/// that differ least are joined, so a large jump keeps its exact time.
class StepSeries {
public:
    /// It lasts until the next step. A `most` of 0 means that there is no value.
    struct Step {
        Picoseconds from = 0;
        double least = 0;
        double most = 0;
    };

    explicit StepSeries(std::size_t most_steps) : most_steps_(most_steps) {}

    const std::vector<Step>& steps() const { return steps_; }
    /// CPUs take turns, so a step may come a little late. It is then taken to start with the last one.
    void add(Step step);

private:
    void thin_out();

    std::size_t most_steps_;
    std::vector<Step> steps_;
};

}  // namespace pmusim
