#pragma once

#include <algorithm>

#include "cores/isa/simd/lanes.hpp"

/// These are the integer lane functions. A function of one operand takes it from `n`.
namespace pmusim::simd {

/// Returns the value that a comparison writes to a lane.
constexpr i128 all_ones_if(bool condition) {
    return condition ? -1 : 0;
}

constexpr i128 rounding_shift_right(i128 value, unsigned amount) {
    return (value + (i128{1} << (amount - 1))) >> amount;
}

/// Shifts left by a positive amount, and right by a negative one. After a left shift by 64 or more, the
/// result keeps only the sign and the fact that it overflows a doubleword.
constexpr i128 shift_either_way(i128 value, i8 amount) {
    if (amount < 0) {
        return value >> std::min(-amount, 64);
    }
    return amount < 64 ? value << amount : std::clamp<i128>(value, -1, 1) << 64;
}

/// Returns the bits of `chosen` where `mask` is set, and those of `other` elsewhere.
constexpr i128 blend(i128 mask, i128 chosen, i128 other) {
    return (chosen & mask) | (other & ~mask);
}

inline i128 copy(const Lane& lane) {
    return lane.n;
}

inline i128 negate(const Lane& lane) {
    return -lane.n;
}

inline i128 absolute(const Lane& lane) {
    return lane.n < 0 ? -lane.n : lane.n;
}

inline i128 add(const Lane& lane) {
    return lane.n + lane.m;
}

inline i128 subtract(const Lane& lane) {
    return lane.n - lane.m;
}

inline i128 halving_add(const Lane& lane) {
    return add(lane) >> 1;
}

inline i128 rounding_halving_add(const Lane& lane) {
    return rounding_shift_right(add(lane), 1);
}

inline i128 halving_subtract(const Lane& lane) {
    return subtract(lane) >> 1;
}

inline i128 add_high_half(const Lane& lane) {
    return add(lane) >> lane.bits / 2;
}

inline i128 rounding_add_high_half(const Lane& lane) {
    return rounding_shift_right(add(lane), lane.bits / 2);
}

inline i128 subtract_high_half(const Lane& lane) {
    return subtract(lane) >> lane.bits / 2;
}

inline i128 rounding_subtract_high_half(const Lane& lane) {
    return rounding_shift_right(subtract(lane), lane.bits / 2);
}

/// Returns the sum of the two narrow elements that make up `n`.
inline i128 add_halves(const Lane& lane) {
    return extend(lane.n, lane.bits / 2, lane.is_signed) + (lane.n >> lane.bits / 2);
}

inline i128 minimum(const Lane& lane) {
    return std::min(lane.n, lane.m);
}

inline i128 maximum(const Lane& lane) {
    return std::max(lane.n, lane.m);
}

inline i128 absolute_difference(const Lane& lane) {
    return maximum(lane) - minimum(lane);
}

/// The elements may have at most 32 bits.
inline i128 multiply(const Lane& lane) {
    return lane.n * lane.m;
}

inline i128 doubling_multiply(const Lane& lane) {
    return 2 * multiply(lane);
}

inline i128 doubling_multiply_high(const Lane& lane) {
    return doubling_multiply(lane) >> lane.bits;
}

inline i128 rounding_doubling_multiply_high(const Lane& lane) {
    return rounding_shift_right(doubling_multiply(lane), lane.bits);
}

inline i128 polynomial_multiply(const Lane& lane) {
    const i128 left = extend(lane.n, lane.bits, false);
    i128 product = 0;
    for_each_bit(static_cast<u64>(lane.m) & low_mask(lane.bits),
                 [&](unsigned power) { product ^= left << power; });
    return product;
}

inline i128 equal(const Lane& lane) {
    return all_ones_if(lane.n == lane.m);
}

inline i128 greater(const Lane& lane) {
    return all_ones_if(lane.n > lane.m);
}

inline i128 greater_or_equal(const Lane& lane) {
    return all_ones_if(lane.n >= lane.m);
}

inline i128 less(const Lane& lane) {
    return all_ones_if(lane.n < lane.m);
}

inline i128 less_or_equal(const Lane& lane) {
    return all_ones_if(lane.n <= lane.m);
}

inline i128 test_bits(const Lane& lane) {
    return all_ones_if((lane.n & lane.m) != 0);
}

/// The shifts take their amount from the signed low byte of `m`.
inline i128 shift(const Lane& lane) {
    return shift_either_way(lane.n, static_cast<i8>(lane.m));
}

inline i128 rounding_shift(const Lane& lane) {
    const auto amount = static_cast<i8>(lane.m);
    if (amount >= 0) {
        return shift(lane);
    }
    return rounding_shift_right(shift_either_way(lane.n, static_cast<i8>(amount + 1)), 1);
}

inline i128 shift_and_insert(const Lane& lane) {
    return blend(shift_either_way(low_mask(lane.bits), static_cast<i8>(lane.m)), shift(lane), lane.d);
}

inline i128 bitwise_not(const Lane& lane) {
    return ~lane.n;
}

inline i128 bitwise_and(const Lane& lane) {
    return lane.n & lane.m;
}

inline i128 bitwise_and_not(const Lane& lane) {
    return lane.n & ~lane.m;
}

inline i128 bitwise_or(const Lane& lane) {
    return lane.n | lane.m;
}

inline i128 bitwise_or_not(const Lane& lane) {
    return lane.n | ~lane.m;
}

inline i128 bitwise_xor(const Lane& lane) {
    return lane.n ^ lane.m;
}

inline i128 bitwise_select(const Lane& lane) {
    return blend(lane.d, lane.n, lane.m);
}

inline i128 insert_if_true(const Lane& lane) {
    return blend(lane.m, lane.n, lane.d);
}

inline i128 insert_if_false(const Lane& lane) {
    return blend(lane.m, lane.d, lane.n);
}

inline i128 count_ones(const Lane& lane) {
    return std::popcount(static_cast<u64>(lane.n) & low_mask(lane.bits));
}

inline i128 count_leading_zeros(const Lane& lane) {
    return lane.bits - std::bit_width(static_cast<u64>(lane.n) & low_mask(lane.bits));
}

/// The elements must be signed.
inline i128 count_leading_sign_bits(const Lane& lane) {
    return lane.bits - 1 - std::bit_width(static_cast<u64>(lane.n < 0 ? ~lane.n : lane.n));
}

}  // namespace pmusim::simd
