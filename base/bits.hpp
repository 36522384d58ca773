#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace pmusim {

static_assert(std::endian::native == std::endian::little, "guest memory is read with the host's byte order");

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u128 = __uint128_t;
using i128 = __int128_t;

constexpr u64 bit(unsigned position) {
    return u64{1} << position;
}

constexpr bool test_bit(u64 value, unsigned position) {
    return ((value >> position) & 1) != 0;
}

/// Returns a mask of the low `width` bits. The width may be 0 or 64.
constexpr u64 low_mask(unsigned width) {
    return width >= 64 ? ~u64{0} : bit(width) - 1;
}

/// Returns bits `high` down to `low` inclusive, which a manual writes as [high:low].
template <std::unsigned_integral T>
constexpr T bits(T value, unsigned high, unsigned low) {
    return static_cast<T>((value >> low) & low_mask(high - low + 1));
}

constexpr i64 sign_extend(u64 value, unsigned width) {
    const unsigned spare = 64 - width;
    return static_cast<i64>(value << spare) >> spare;
}

constexpr u64 align_down(u64 value, u64 power_of_two) {
    return value & ~(power_of_two - 1);
}

constexpr u64 align_up(u64 value, u64 power_of_two) {
    return align_down(value + power_of_two - 1, power_of_two);
}

constexpr u64 divide_rounding_up(u64 dividend, u64 divisor) {
    return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

template <std::unsigned_integral T>
constexpr T swap_bytes(T value) {
    return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
}

/// A field is bits `high` down to `low` of a register. of() extracts it, and with() shifts a value into
/// place.
struct Field {
    unsigned high;
    unsigned low;

    constexpr u64 mask() const { return low_mask(high - low + 1) << low; }
    constexpr u64 of(u64 value) const { return (value & mask()) >> low; }
    constexpr u64 with(u64 field) const { return (field << low) & mask(); }
};

/// Calls `visit` with the position of each set bit, lowest first.
template <typename Visit>
constexpr void for_each_bit(u64 set, Visit visit) {
    for (; set != 0; set &= set - 1) {
        visit(static_cast<unsigned>(std::countr_zero(set)));
    }
}

/// This overload is a template so that a narrower integer does not find the call ambiguous.
template <std::same_as<u128> Set, typename Visit>
constexpr void for_each_bit(Set set, Visit visit) {
    for_each_bit(static_cast<u64>(set), visit);
    for_each_bit(static_cast<u64>(set >> 64), [&](unsigned position) { visit(64 + position); });
}

}  // namespace pmusim
