#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "base/clock.hpp"

namespace pmusim {

/// Accumulates values over time in bounded memory: when time outgrows the bins, they are joined in pairs.
/// Values may arrive in any order.
class TimeBins {
public:
    struct Bin {
        double sum = 0;
        u64 count = 0;
        double least = std::numeric_limits<double>::infinity();
        double most = -std::numeric_limits<double>::infinity();

        void join(const Bin& other) {
            *this = {sum + other.sum, count + other.count, std::min(least, other.least),
                     std::max(most, other.most)};
        }
    };

    explicit TimeBins(std::size_t most_bins) : most_bins_(most_bins) {}

    Picoseconds width() const { return width_; }
    const std::vector<Bin>& bins() const { return bins_; }

    void add(Picoseconds when, double value) {
        reach(when);
        bins_[when / width_].join({value, 1, value, value});
    }

    /// Adds the value to every bin that the span of time touches.
    void cover(Picoseconds from, Picoseconds to, double value) {
        reach(to);
        for (std::size_t index = from / width_; index <= to / width_; ++index) {
            bins_[index].join({value, 1, value, value});
        }
    }

    /// Spreads an amount evenly over a span of time.
    void spread(Picoseconds from, Picoseconds to, double amount) {
        reach(to);
        if (from / width_ == to / width_) {
            bins_[to / width_].sum += amount;
            return;
        }
        for (std::size_t index = from / width_; index <= to / width_; ++index) {
            const Picoseconds part = std::min(to, (index + 1) * width_) - std::max(from, index * width_);
            bins_[index].sum += amount * static_cast<double>(part) / static_cast<double>(to - from);
        }
    }

    /// Extends the bins to cover `when`. Two series with the same limit that both end there have the same bin
    /// width.
    void reach(Picoseconds when) {
        while (when >= width_ * most_bins_) {
            std::vector<Bin> joined((bins_.size() + 1) / 2);
            for (std::size_t index = 0; index < bins_.size(); ++index) {
                joined[index / 2].join(bins_[index]);
            }
            bins_ = std::move(joined);
            width_ *= 2;
        }
        bins_.resize(std::max<std::size_t>(bins_.size(), when / width_ + 1));
    }

private:
    std::size_t most_bins_;
    Picoseconds width_ = picoseconds_per_nanosecond;
    std::vector<Bin> bins_;
};

}  // namespace pmusim
