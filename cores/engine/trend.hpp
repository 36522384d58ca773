#pragma once

#include <algorithm>

#include "base/clock.hpp"
#include "cores/instruction/instruction.hpp"

namespace pmusim {

/// How a value at one point of a loop changes from iteration to iteration, counted from the one observed (0).
/// In iteration i < horizon it is format.fit(its value in iteration 0 + i * stride).
struct Trend {
    i64 stride = 0;
    affine::Format format;
    u64 horizon = never;
    /// For this many iterations it does not wrap round its format.
    u64 unwrapped = never;

    /// A value that stays the same for `horizon` iterations. For 1, nothing is known of it.
    static Trend constant(u64 horizon = never) { return {.horizon = horizon}; }
    static Trend of(u64 value, u64 stride, affine::Format format, u64 horizon);

    /// For how many iterations its low `bits` bits grow by the stride.
    u64 linear_for(unsigned bits) const {
        return bits <= format.bits ? horizon : std::min(horizon, unwrapped);
    }
    u64 constant_for() const { return stride == 0 ? horizon : 1; }
};

/// value + i * stride, in some number of bits.
struct Progression {
    u64 value = 0;
    u64 stride = 0;
};

/// For how many iterations the flag in `flag` stays as it is, when set by left + right or left - right.
u64 flag_horizon(Slot flag, Progression left, Progression right, bool subtract, unsigned bits);

u64 relation_horizon(affine::Comparison::Relation relation, Progression left, Progression right,
                     unsigned bits);

}  // namespace pmusim
