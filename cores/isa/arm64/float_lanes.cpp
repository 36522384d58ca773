#include "cores/isa/arm64/float_lanes.hpp"

#include "cores/isa/float/arithmetic.hpp"
#include "cores/isa/float/rounding.hpp"
#include "cores/isa/simd/float_operands.hpp"

namespace pmusim::arm64::fp {
namespace {

using ieee::Format;

/// Returns the operands. If just one is a quiet NaN, it is replaced by an infinity, so that the other operand
/// is chosen.
Numbers without_lone_nan(const Lane& lane, bool negative) {
    Numbers numbers = numbers_in(lane);
    const Format format = numbers.format;
    const auto is_quiet = [&](u64 value) {
        return format.is_nan(value) && !is_signalling(format, value, lane.environment);
    };
    if (is_quiet(numbers.n) != is_quiet(numbers.m)) {
        (is_quiet(numbers.n) ? numbers.n : numbers.m) = format.sign(negative) | format.infinity();
    }
    return numbers;
}

}  // namespace

i128 negated_multiply(const Lane& lane) {
    return fp::multiply(lane) ^ format_with(lane.bits).sign_bit();
}

i128 extended_multiply(const Lane& lane) {
    const auto [format, n, m] = flushed_numbers_in(lane);
    if (format.is_infinity_times_zero(n, m)) {
        return format.sign(format.is_negative(n ^ m)) | format.power_of_two(1);
    }
    return fp::multiply(lane);
}

i128 multiply_add(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto m) {
        return ieee::fused_multiply_add<decltype(n)>(lane.d, n, m, lane.environment);
    });
}

i128 multiply_subtract(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto m) {
        return ieee::fused_multiply_add<decltype(n)>(lane.d, ieee::negate(n), m, lane.environment);
    });
}

i128 divide(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto m) { return ieee::divide(n, m, lane.environment); });
}

i128 square_root(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto /*m*/) { return ieee::square_root(n, lane.environment); });
}

i128 minimum_number(const Lane& lane) {
    const auto [format, n, m] = without_lone_nan(lane, false);
    return ieee::minimum(format, n, m, lane.environment);
}

i128 maximum_number(const Lane& lane) {
    const auto [format, n, m] = without_lone_nan(lane, true);
    return ieee::maximum(format, n, m, lane.environment);
}

i128 round_quietly(const Lane& lane, Rounding rounding) {
    const auto [format, n, m] = numbers_in(lane);
    ieee::Environment environment = lane.environment;
    const u64 result = round_to_integral(format, n, rounding, environment);
    lane.environment.raised |= environment.raised & ~ieee::exception::inexact;
    return result;
}

i128 round_as_configured(const Lane& lane) {
    return round_quietly(lane, lane.environment.rounding);
}

i128 round_exactly(const Lane& lane) {
    const auto [format, n, m] = numbers_in(lane);
    return round_to_integral(format, n, lane.environment.rounding, lane.environment);
}

i128 to_double(const Lane& lane) {
    return ieee::change_precision<u64, u32>(lane.n, lane.environment);
}

i128 to_single(const Lane& lane) {
    return ieee::change_precision<u32, u64>(lane.n, lane.environment);
}

i128 to_odd_single(const Lane& lane) {
    ieee::Environment environment = lane.environment;
    environment.rounding = Rounding::toward_zero;
    environment.raised = 0;
    const u64 truncated = convert(ieee::binary32, ieee::binary64, static_cast<u64>(lane.n), environment);
    lane.environment.raised |= environment.raised;
    return truncated | ((environment.raised & ieee::exception::inexact) != 0 ? 1 : 0);
}

i128 reciprocal_exponent(const Lane& lane) {
    const auto [format, n, m] = flushed_numbers_in(lane);
    if (format.is_nan(n)) {
        return propagate_nan(format, n, lane.environment);
    }
    const u64 inverted = format.biased_exponent(n) == 0 ? format.largest() : ~n;
    return format.sign(format.is_negative(n)) | (inverted & format.infinity());
}

i128 reciprocal_step(const Lane& lane) {
    const auto [format, n, m] = flushed_numbers_in(lane);
    const u64 two = format.power_of_two(1);
    if (format.is_infinity_times_zero(n, m)) {
        return two;
    }
    return fused_multiply_add(format, two, n ^ format.sign_bit(), m, lane.environment);
}

i128 reciprocal_square_root_step(const Lane& lane) {
    auto [format, n, m] = flushed_numbers_in(lane);
    const u64 one_and_a_half = format.power_of_two(0) | format.smallest_normal() / 2;
    if (format.is_infinity_times_zero(n, m)) {
        return one_and_a_half;
    }
    // Halving the larger factor first leaves only one rounding. If that factor is too small to halve exactly,
    // the product is too small to matter.
    u64& larger = format.magnitude(n) > format.magnitude(m) ? n : m;
    if (format.biased_exponent(larger) > 1 && format.magnitude(larger) < format.infinity()) {
        larger -= format.smallest_normal();
    }
    return fused_multiply_add(format, one_and_a_half, n ^ format.sign_bit(), m, lane.environment);
}

}  // namespace pmusim::arm64::fp
