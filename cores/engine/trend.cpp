#include "cores/engine/trend.hpp"

#include <initializer_list>

namespace pmusim {
namespace {

/// A Line is a progression over the unbounded integers.
struct Line {
    i128 value;
    i128 stride;
};

/// Returns the number of iterations before the line crosses any threshold. A value that equals a threshold
/// counts as above it.
u64 stays_between(Line line, std::initializer_list<i128> thresholds) {
    i128 iterations = never;
    for (const i128 threshold : thresholds) {
        if (line.stride > 0 && line.value < threshold) {
            iterations = std::min(iterations, (threshold - 1 - line.value) / line.stride + 1);
        } else if (line.stride < 0 && line.value >= threshold) {
            iterations = std::min(iterations, (line.value - threshold) / -line.stride + 1);
        }
    }
    return static_cast<u64>(iterations);
}

/// A format can hold the integers in [low, end).
struct Range {
    explicit Range(affine::Format of)
        : format(of),
          low(of.sign_extended ? -(i128{1} << (of.bits - 1)) : 0),
          end(low + (i128{1} << of.bits)) {}

    Line line(Progression progression) const {
        const u64 fitted = format.fit(progression.value);
        return {format.sign_extended ? i128{static_cast<i64>(fitted)} : i128{fitted},
                sign_extend(progression.stride, format.bits)};
    }
    u64 holds_for(Progression progression) const { return stays_between(line(progression), {low, end}); }

    affine::Format format;
    i128 low;
    i128 end;
};

Range range_of(unsigned bits, bool is_signed) {
    return Range({static_cast<u8>(bits), is_signed});
}

/// Returns for how many iterations the exact sum or difference of two values in `range` stays on its side of
/// each threshold.
u64 exact_result_horizon(const Range& range, Progression left, Progression right, bool subtract,
                         std::initializer_list<i128> thresholds) {
    const Line first = range.line(left);
    const Line second = range.line(right);
    const i128 sign = subtract ? -1 : 1;
    const Line result{first.value + sign * second.value, first.stride + sign * second.stride};
    return std::min({range.holds_for(left), range.holds_for(right), stays_between(result, thresholds)});
}

}  // namespace

Trend Trend::of(u64 value, u64 stride, affine::Format format, u64 horizon) {
    return {sign_extend(stride, format.bits), format, horizon, Range(format).holds_for({value, stride})};
}

u64 flag_horizon(Slot flag, Progression left, Progression right, bool subtract, unsigned bits) {
    if (flag == slot::c || flag == slot::v) {
        const Range range = range_of(bits, flag == slot::v);
        return exact_result_horizon(range, left, right, subtract, {range.low, range.end});
    }
    const Range range = range_of(bits, false);
    const Line result = subtract ? range.line({left.value - right.value, left.stride - right.stride})
                                 : range.line({left.value + right.value, left.stride + right.stride});
    const i128 first_with_other_flag = flag == slot::z ? 1 : range.end / 2;
    return stays_between(result, {0, first_with_other_flag, range.end});
}

u64 relation_horizon(affine::Comparison::Relation relation, Progression left, Progression right,
                     unsigned bits) {
    using Relation = affine::Comparison::Relation;
    if (relation == Relation::equal) {
        return flag_horizon(slot::z, left, right, true, bits);
    }
    return exact_result_horizon(range_of(bits, relation == Relation::signed_less), left, right, true, {0});
}

}  // namespace pmusim
