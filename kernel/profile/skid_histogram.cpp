#include "kernel/profile/skid_histogram.hpp"

#include <algorithm>

namespace pmusim {
namespace {

constexpr std::size_t max_paths_kept = 20'000;
constexpr std::size_t max_paths_shown = 10;

}  // namespace

void SkidHistogram::Distribution::add(u64 value) {
    ++bins_[std::bit_width(value)];
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
    sum_ += value;
}

Histogram SkidHistogram::Distribution::histogram(u64 samples) const {
    if (samples == 0) {
        return {};
    }
    Histogram histogram{
        .least = least_, .most = most_, .mean = static_cast<double>(sum_) / static_cast<double>(samples)};
    for (unsigned bits = std::bit_width(least_); bits <= std::bit_width(most_); ++bits) {
        histogram.bins.push_back({bits == 0 ? 0 : bit(bits - 1), low_mask(bits), bins_[bits]});
    }
    return histogram;
}

void SkidHistogram::add(const FunctionPlace& overflow, Progress at_overflow, const FunctionPlace& sampled,
                        Progress at_interrupt) {
    if (at_interrupt.cycles < at_overflow.cycles || at_interrupt.instructions < at_overflow.instructions) {
        ++counts_.before_overflow;
        return;
    }
    ++counts_.samples;
    counts_.in_another_function += overflow.function != sampled.function ? 1 : 0;
    instructions_.add(at_interrupt.instructions - at_overflow.instructions);
    cycles_.add(at_interrupt.cycles - at_overflow.cycles);

    ++paths_[{overflow, sampled}];
    // Only the most frequent paths are shown, so the rarest are dropped to bound the memory.
    for (u64 rare = 1; paths_.size() > max_paths_kept; rare *= 2) {
        std::erase_if(paths_, [&](const auto& path) { return path.second <= rare; });
    }
}

Skid SkidHistogram::result(const std::vector<Function>& functions) const {
    Skid skid = counts_;
    skid.instructions = instructions_.histogram(skid.samples);
    skid.cycles = cycles_.histogram(skid.samples);

    const auto named = [&](const FunctionPlace& place) {
        return CodePlace{functions[place.function].name, place.offset, place.pc};
    };
    for (const auto& [places, samples] : paths_) {
        skid.paths.push_back({named(places.first), named(places.second), samples});
    }
    std::ranges::stable_sort(skid.paths, std::greater(), &SkidPath::samples);
    skid.paths.resize(std::min(skid.paths.size(), max_paths_shown));
    return skid;
}

}  // namespace pmusim
