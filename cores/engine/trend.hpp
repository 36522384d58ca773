#pragma once

#include <algorithm>

#include "base/clock.hpp"
#include "cores/instruction/instruction.hpp"

namespace pmusim {

/// A Trend describes an induction variable: how a value at one point of a loop changes from iteration to
/// iteration. The observed iteration is number 0. In iteration i < horizon the value is format.fit(its value
/// in iteration 0 + i * stride).
struct Trend {
    i64 stride = 0;
    affine::Format format;
    u64 horizon = never;
    /// For this many iterations the value does not wrap round its format.
    u64 unwrapped = never;

    /// Returns the trend of a value that stays the same for `horizon` iterations. A horizon of 1 means that
    /// nothing is known.
    static Trend constant(u64 horizon = never) { return {.horizon = horizon}; }
    static Trend of(u64 value, u64 stride, affine::Format format, u64 horizon);

    /// Returns for how many iterations the value's low `bits` bits grow by the stride.
    u64 linear_for(unsigned bits) const {
        return bits <= format.bits ? horizon : std::min(horizon, unwrapped);
    }
    u64 constant_for() const { return stride == 0 ? horizon : 1; }
};

/// A Progression stands for value + i * stride in iteration i, wrapped to some number of bits.
struct Progression {
    u64 value = 0;
    u64 stride = 0;
};

/// Returns for how many iterations `flag` keeps its value when it is set by left + right, or by left - right.
u64 flag_horizon(Slot flag, Progression left, Progression right, bool subtract, unsigned bits);

u64 relation_horizon(affine::Comparison::Relation relation, Progression left, Progression right,
                     unsigned bits);

}  // namespace pmusim
