#include "sim/analysis/step_series.hpp"

#include <algorithm>
#include <cmath>

namespace pmusim {
namespace {

using Step = StepSeries::Step;

Step joined(const Step& first, const Step& second) {
    if (first.most == 0 || second.most == 0) {
        return {first.from, first.least + second.least, first.most + second.most};
    }
    return {first.from, std::min(first.least, second.least), std::max(first.most, second.most)};
}

/// Returns the area that a step gains on a logarithmic axis when it is widened to `whole`.
double added_area(const Step& step, Picoseconds until, const Step& whole) {
    const auto height = [](const Step& each) {
        return each.most == 0 ? 0 : 1 + std::log(each.most / each.least);
    };
    return static_cast<double>(until - step.from) * (height(whole) - height(step));
}

}  // namespace

void StepSeries::add(Step step) {
    if (!steps_.empty()) {
        const Step& last = steps_.back();
        if (step.least == last.least && step.most == last.most) {
            return;
        }
        step.from = std::max(step.from, last.from);
    }
    steps_.push_back(step);
    if (steps_.size() > most_steps_) {
        thin_out();
    }
}

// Each call joins at least an eighth of the steps, so its cost is constant for each step that is added.
void StepSeries::thin_out() {
    constexpr std::size_t cheapest_part = 4;
    // The last step has no end yet, and is left alone.
    std::vector<double> costs(steps_.size() - 2);
    for (std::size_t index = 0; index < costs.size(); ++index) {
        const Step whole = joined(steps_[index], steps_[index + 1]);
        costs[index] = added_area(steps_[index], steps_[index + 1].from, whole) +
                       added_area(steps_[index + 1], steps_[index + 2].from, whole);
    }
    std::vector<double> ranked = costs;
    const auto threshold = ranked.begin() + static_cast<std::ptrdiff_t>(ranked.size() / cheapest_part);
    std::ranges::nth_element(ranked, threshold);

    std::vector<Step> kept;
    for (std::size_t index = 0; index < steps_.size();) {
        const bool joins = index < costs.size() && costs[index] <= *threshold;
        kept.push_back(joins ? joined(steps_[index], steps_[index + 1]) : steps_[index]);
        index += joins ? 2 : 1;
    }
    steps_ = std::move(kept);
}

}  // namespace pmusim
