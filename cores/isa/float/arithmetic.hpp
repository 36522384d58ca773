#pragma once

#include <cfloat>
#include <cmath>
#include <limits>
#include <type_traits>

#include "cores/isa/float/software.hpp"

/// These are the fast forms of the common operations on singles (u32) and doubles (u64). They use the host's
/// FPU only where every IEEE 754 machine gives the same result: when rounding to nearest, with no NaN,
/// subnormal, overflow or underflow. Other cases go to software.hpp.
namespace pmusim::ieee {
namespace host {

static_assert(std::numeric_limits<double>::is_iec559 && FLT_EVAL_METHOD == 0);

template <Bits T>
auto number(T value) {
    return std::bit_cast<std::conditional_t<std::same_as<T, u32>, float, double>>(value);
}

template <Bits T>
bool may_try(T left, T right, const Environment& environment) {
    return environment.rounding == Rounding::nearest_even && !format_of<T>.is_subnormal(left) &&
           !format_of<T>.is_subnormal(right);
}

/// Returns whether a value is finite, and too large to have been rounded up from a tiny value.
template <Bits T>
bool is_safely_normal(T result) {
    const u64 magnitude = format_of<T>.magnitude(result);
    return magnitude > format_of<T>.smallest_normal() && magnitude < format_of<T>.infinity();
}

/// Returns a normal number's significand without its trailing zeros.
template <Bits T>
u64 odd_part(T value) {
    const u64 significand = format_of<T>.fraction(value) | format_of<T>.smallest_normal();
    return significand >> std::countr_zero(significand);
}

/// Raises inexact unless `product` is exactly left * right. It is known to be close, so the exponents need
/// not be compared.
template <Bits T>
void note_inexact_product(T left, T right, T product, Environment& environment) {
    if ((environment.raised & exception::inexact) == 0 &&
        u128{odd_part(left)} * odd_part(right) != odd_part(product)) {
        environment.raised |= exception::inexact;
    }
}

/// Returns false if the sum must be computed in software.
template <Bits T>
[[gnu::always_inline]] inline bool add(T left, T right, T& result, Environment& environment) {
    if (!may_try(left, right, environment)) {
        return false;
    }
    const auto sum = number(left) + number(right);
    result = std::bit_cast<T>(sum);
    if (!is_safely_normal(result)) {
        return format_of<T>.is_zero(result);
    }
    // Subtracting the larger operand from the sum is always exact, so it shows whether the sum was rounded.
    if ((environment.raised & exception::inexact) == 0 &&
        (sum - number(left) != number(right) || sum - number(right) != number(left))) {
        environment.raised |= exception::inexact;
    }
    return true;
}

}  // namespace host

template <Bits T>
T negate(T value) {
    return value ^ static_cast<T>(format_of<T>.sign_bit());
}

template <Bits T>
T absolute(T value) {
    return static_cast<T>(format_of<T>.magnitude(value));
}

template <Bits T>
[[gnu::always_inline]] inline T add(T left, T right, Environment& environment) {
    if (T result = 0; host::add(left, right, result, environment)) [[likely]] {
        return result;
    }
    return static_cast<T>(add(format_of<T>, left, right, environment));
}

template <Bits T>
[[gnu::always_inline]] inline T subtract(T left, T right, Environment& environment) {
    if (T result = 0; host::add(left, negate(right), result, environment)) [[likely]] {
        return result;
    }
    return static_cast<T>(subtract(format_of<T>, left, right, environment));
}

template <Bits T>
[[gnu::always_inline]] inline T multiply(T left, T right, Environment& environment) {
    constexpr Format format = format_of<T>;
    if (host::may_try(left, right, environment)) [[likely]] {
        const T result = std::bit_cast<T>(host::number(left) * host::number(right));
        if (host::is_safely_normal(result)) [[likely]] {
            host::note_inexact_product(left, right, result, environment);
            return result;
        }
        if (format.is_zero(result) && (format.is_zero(left) || format.is_zero(right))) {
            return result;
        }
    }
    return static_cast<T>(multiply(format, left, right, environment));
}

/// The host cannot cheaply tell whether this result is exact, so it is used only once inexact has been
/// raised.
template <Bits T>
[[gnu::always_inline]] inline T fused_multiply_add(T addend, T left, T right, Environment& environment) {
    constexpr Format format = format_of<T>;
    if (host::may_try(left, right, environment) && !format.is_subnormal(addend) &&
        (environment.raised & exception::inexact) != 0) [[likely]] {
        const T result =
            std::bit_cast<T>(std::fma(host::number(left), host::number(right), host::number(addend)));
        if (host::is_safely_normal(result)) [[likely]] {
            return result;
        }
    }
    return static_cast<T>(fused_multiply_add(format, addend, left, right, environment));
}

/// This is the fast form of convert() between singles and doubles.
template <Bits To, Bits From>
To change_precision(From value, Environment& environment) {
    if (environment.rounding == Rounding::nearest_even && host::is_safely_normal(value)) [[likely]] {
        const auto number = static_cast<decltype(host::number(To{}))>(host::number(value));
        if (const To result = std::bit_cast<To>(number); host::is_safely_normal(result)) [[likely]] {
            environment.raised |= number != host::number(value) ? exception::inexact : 0;
            return result;
        }
    }
    return static_cast<To>(convert(format_of<To>, format_of<From>, value, environment));
}

template <Bits T>
T divide(T left, T right, Environment& environment) {
    if (host::may_try(left, right, environment) && !format_of<T>.is_zero(right)) [[likely]] {
        const T result = std::bit_cast<T>(host::number(left) / host::number(right));
        if (host::is_safely_normal(result)) [[likely]] {
            host::note_inexact_product(result, right, left, environment);
            return result;
        }
    }
    return static_cast<T>(divide(format_of<T>, left, right, environment));
}

template <Bits T>
T square_root(T value, Environment& environment) {
    if (environment.rounding == Rounding::nearest_even && host::is_safely_normal(value) &&
        !format_of<T>.is_negative(value)) [[likely]] {
        const T result = std::bit_cast<T>(std::sqrt(host::number(value)));
        host::note_inexact_product(result, result, value, environment);
        return result;
    }
    return static_cast<T>(square_root(format_of<T>, value, environment));
}

template <Bits T>
Order compare(T left, T right, Comparison kind, Environment& environment) {
    constexpr Format format = format_of<T>;
    if (environment.flush_operands || format.is_nan(left) || format.is_nan(right)) [[unlikely]] {
        return compare(format, left, right, kind, environment);
    }
    if (host::number(left) == host::number(right)) {
        return Order::equal;
    }
    return host::number(left) < host::number(right) ? Order::less : Order::greater;
}

/// This is the fast form of to_fixed() for a 32-bit integer.
template <Bits T>
u32 to_word(T value, bool is_signed, Rounding rounding, Environment& environment) {
    constexpr Format format = format_of<T>;
    const u64 size = is_signed ? format.magnitude(value) : value;
    if (rounding == Rounding::toward_zero && size < format.power_of_two(31) && !format.is_subnormal(value))
        [[likely]] {
        const double number = host::number(value);
        const auto whole = static_cast<i32>(number);
        environment.raised |= whole != number ? exception::inexact : 0;
        return whole;
    }
    return static_cast<u32>(to_fixed({.is_signed = is_signed}, format, value, rounding, environment));
}

/// This is the fast form of from_fixed() for a 32-bit integer.
template <Bits T>
T from_word(u32 word, bool is_signed, Environment& environment) {
    const i64 whole = is_signed ? sign_extend(word, 32) : word;
    const auto number = static_cast<decltype(host::number(T{}))>(whole);
    if (static_cast<i64>(number) == whole) [[likely]] {
        return std::bit_cast<T>(number);
    }
    return static_cast<T>(from_fixed(format_of<T>, {.is_signed = is_signed}, word, environment));
}

}  // namespace pmusim::ieee
