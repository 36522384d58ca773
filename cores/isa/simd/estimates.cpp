#include "cores/isa/simd/estimates.hpp"

#include <optional>

#include "cores/isa/float/software.hpp"

namespace pmusim::simd {
namespace {

using ieee::binary32;

// An estimate takes a nine-bit fraction, and gives a nine-bit number from 1 to just under 2. It is worked out
// with one more bit, for the middle of the interval that the operand stands for, and then rounded.
constexpr unsigned precision = 9;
constexpr u32 one = bit(precision);
constexpr unsigned integer_spare_bits = 32 - precision;
constexpr unsigned float_spare_bits = binary32.fraction_bits + 1 - precision;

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

u32 leading_bits(u64 normal) {
    return static_cast<u32>((binary32.smallest_normal() | binary32.fraction(normal)) >> float_spare_bits);
}

u64 assemble(u64 biased_exponent, u64 estimate) {
    return biased_exponent << binary32.fraction_bits | binary32.fraction(estimate << float_spare_bits);
}

/// The result of either estimate for a NaN or a zero.
std::optional<u64> special_estimate(u64 value, ieee::Environment& environment) {
    if (binary32.is_nan(value)) {
        environment.raised |= is_signalling(binary32, value, environment) ? ieee::exception::invalid : 0;
        return default_nan(binary32, environment);
    }
    if (binary32.is_zero(value)) {
        environment.raised |= ieee::exception::divide_by_zero;
        return value | binary32.infinity();
    }
    return std::nullopt;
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

i128 f32::reciprocal_estimate(const Lane& lane) {
    const u64 value = flush_operand(binary32, static_cast<u32>(lane.n), lane.environment);
    if (const auto special = special_estimate(value, lane.environment)) {
        return *special;
    }
    const u64 sign = value & binary32.sign_bit();
    const int exponent = 2 * binary32.bias() - 1 - static_cast<int>(binary32.biased_exponent(value));
    if (exponent <= 0) {
        lane.environment.raised |= binary32.is_infinite(value) ? 0 : ieee::exception::underflow;
        return sign;
    }
    return sign | assemble(exponent, reciprocal(leading_bits(value)));
}

i128 f32::reciprocal_square_root_estimate(const Lane& lane) {
    const u64 value = flush_operand(binary32, static_cast<u32>(lane.n), lane.environment);
    if (const auto special = special_estimate(value, lane.environment)) {
        return *special;
    }
    if (binary32.is_negative(value)) {
        lane.environment.raised |= ieee::exception::invalid;
        return default_nan(binary32, lane.environment);
    }
    if (binary32.is_infinite(value)) {
        return 0;
    }
    const u64 exponent = binary32.biased_exponent(value);
    const u32 fraction = leading_bits(value) >> (exponent % 2);
    return assemble((3 * binary32.bias() - 1 - exponent) / 2, reciprocal_square_root(fraction));
}

}  // namespace pmusim::simd
