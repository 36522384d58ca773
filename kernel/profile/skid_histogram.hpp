#pragma once

#include <array>
#include <limits>
#include <map>

#include "cores/profile/overflow_log.hpp"
#include "kernel/profile/true_profile.hpp"

namespace pmusim {

struct FunctionPlace {
    FunctionId function = 0;
    u64 offset = 0;
    u64 pc = 0;

    auto operator<=>(const FunctionPlace&) const = default;
};

/// Gathers the skid of one event's samples, in bounded memory.
class SkidHistogram {
public:
    void add(const FunctionPlace& overflow, Progress at_overflow, const FunctionPlace& sampled,
             Progress at_interrupt);
    Skid result(const std::vector<Function>& functions) const;

private:
    class Distribution {
    public:
        void add(u64 value);
        Histogram histogram(u64 samples) const;

    private:
        /// The index is the bit width of the value.
        std::array<u64, std::numeric_limits<u64>::digits + 1> bins_{};
        u64 least_ = never;
        u64 most_ = 0;
        u128 sum_ = 0;
    };

    Skid counts_;
    Distribution instructions_;
    Distribution cycles_;
    /// This counts the samples for each pair of an overflow's place and its sample's place.
    std::map<std::pair<FunctionPlace, FunctionPlace>, u64> paths_;
};

}  // namespace pmusim
