#pragma once

#include <string_view>

#include "base/bits.hpp"

namespace pmusim {

/// A probability is kept in parts per million, so that a run needs no floating point.
struct Probability {
    static constexpr u32 certain = 1'000'000;
    u32 per_million = 0;
};

/// Generates random numbers with SplitMix64. Each consumer names its own stream, so the draws of one do not
/// disturb another's. The numbers are the same on every host, which those of the standard library's
/// distributions are not.
class Random {
public:
    constexpr Random(u64 seed, std::string_view consumer) : state_(seed) {
        for (const char letter : consumer) {
            state_ = next() ^ static_cast<u8>(letter);
        }
    }

    constexpr u64 next() {
        state_ += 0x9e3779b97f4a7c15;
        u64 mixed = state_;
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31);
    }

    /// Returns a number that is uniform in [0, limit).
    constexpr u64 below(u64 limit) { return static_cast<u64>((u128{next()} * limit) >> 64); }
    constexpr bool happens(Probability chance) { return below(Probability::certain) < chance.per_million; }

private:
    u64 state_;
};

}  // namespace pmusim
