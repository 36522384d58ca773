#include "cores/isa/simd/estimates.hpp"

#include <optional>

#include "cores/isa/float/rounding.hpp"
#include "cores/isa/simd/float_operands.hpp"

namespace pmusim::simd {
namespace {

using ieee::Format;

// An estimate takes a nine-bit fraction, and gives a nine-bit number from 1 to just under 2. It is worked out
// with one more bit, for the middle of the interval that the operand stands for, and then rounded.
constexpr unsigned precision = 9;
constexpr u32 one = bit(precision);
constexpr unsigned integer_spare_bits = 32 - precision;

/// `fraction` is at least a half.
u32 reciprocal(u32 fraction) {
    const u32 middle = 2 * fraction + 1;
    return (2 * one * one / middle + 1) / 2;
}

/// `fraction` is at least a quarter. From a half on, its lowest bit is ignored.
u32 reciprocal_square_root(u32 fraction) {
    const u32 middle = fraction < one / 2 ? 2 * fraction + 1 : 2 * (fraction | 1);
    u32 root = one;
    for (u32 digit = one / 2; digit != 0; digit /= 2) {
        const u32 trial = root + digit;
        root = middle * trial * trial < 2 * one * one * one ? trial : root;
    }
    return (root + 1) / 2;
}

/// Returns the result of either estimate for a NaN or a zero.
std::optional<u64> special_estimate(Format format, u64 value, ieee::Environment& environment) {
    if (format.is_nan(value)) {
        return fp::propagate_nan(format, value, environment);
    }
    if (format.is_zero(value)) {
        environment.raised |= ieee::exception::divide_by_zero;
        return value | format.infinity();
    }
    return std::nullopt;
}

/// This holds a number as fraction * 2^(exponent - 32), which is how the integer estimates take it.
struct Scaled {
    u32 fraction;
    int exponent;
};

Scaled scaled(Format format, u64 value) {
    const ieee::Unpacked number = ieee::unpack(format, value).normalised(63);
    return {static_cast<u32>(number.significand >> 32), number.exponent + 64};
}

/// Returns estimate(fraction) * 2^exponent. An integer estimate has 31 bits after its point.
u64 pack_estimate(const Lane& lane, LaneFunction estimate, u32 fraction, int exponent, bool negative) {
    const auto digits = static_cast<u32>(estimate({fraction, 0, 0, 32, false, lane.environment}));
    return ieee::pack(fp::format_with(lane.bits), {negative, exponent - 31, digits}, lane.environment);
}

}  // namespace

i128 reciprocal_estimate(const Lane& lane) {
    const u32 fraction = static_cast<u32>(lane.n) >> integer_spare_bits;
    return fraction < one / 2 ? ~u32{0} : reciprocal(fraction) << integer_spare_bits;
}

i128 reciprocal_square_root_estimate(const Lane& lane) {
    const u32 fraction = static_cast<u32>(lane.n) >> integer_spare_bits;
    return fraction < one / 4 ? ~u32{0} : reciprocal_square_root(fraction) << integer_spare_bits;
}

i128 fp::reciprocal_estimate(const Lane& lane) {
    const auto [format, n, m] = flushed_numbers_in(lane);
    if (const std::optional<u64> special = special_estimate(format, n, lane.environment)) {
        return *special;
    }
    if (format.is_infinite(n)) {
        return format.sign(format.is_negative(n));
    }
    const auto [fraction, exponent] = scaled(format, n);
    return pack_estimate(lane, simd::reciprocal_estimate, fraction, -exponent, format.is_negative(n));
}

i128 fp::reciprocal_square_root_estimate(const Lane& lane) {
    const auto [format, n, m] = flushed_numbers_in(lane);
    if (const std::optional<u64> special = special_estimate(format, n, lane.environment)) {
        return *special;
    }
    if (format.is_negative(n)) {
        lane.environment.raised |= ieee::exception::invalid;
        return default_nan(format, lane.environment);
    }
    if (format.is_infinite(n)) {
        return 0;
    }
    const auto [fraction, exponent] = scaled(format, n);
    const int odd = exponent & 1;
    return pack_estimate(lane, simd::reciprocal_square_root_estimate, fraction >> odd, -(exponent + odd) / 2,
                         false);
}

}  // namespace pmusim::simd
