#include "cores/isa/simd/float_lanes.hpp"

#include "cores/isa/float/arithmetic.hpp"
#include "cores/isa/simd/float_operands.hpp"
#include "cores/isa/simd/integer_lanes.hpp"

namespace pmusim::simd::fp {
namespace {

using ieee::Comparison;
using ieee::Order;

Order order(const Lane& lane, Comparison kind = Comparison::signalling) {
    return in_own_precision(lane,
                            [&](auto n, auto m) { return ieee::compare(n, m, kind, lane.environment); });
}

Order order_of_magnitudes(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto m) {
        return ieee::compare(ieee::absolute(n), ieee::absolute(m), Comparison::signalling, lane.environment);
    });
}

i128 all_ones_if_either(Order found, Order first, Order second) {
    return all_ones_if(found == first || found == second);
}

}  // namespace

i128 negate(const Lane& lane) {
    return lane.n ^ format_with(lane.bits).sign_bit();
}

i128 absolute(const Lane& lane) {
    return format_with(lane.bits).magnitude(static_cast<u64>(lane.n));
}

i128 add(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto m) { return ieee::add(n, m, lane.environment); });
}

i128 subtract(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto m) { return ieee::subtract(n, m, lane.environment); });
}

i128 absolute_difference(const Lane& lane) {
    return format_with(lane.bits).magnitude(static_cast<u64>(fp::subtract(lane)));
}

i128 multiply(const Lane& lane) {
    return in_own_precision(lane, [&](auto n, auto m) { return ieee::multiply(n, m, lane.environment); });
}

i128 minimum(const Lane& lane) {
    const auto [format, n, m] = numbers_in(lane);
    return ieee::minimum(format, n, m, lane.environment);
}

i128 maximum(const Lane& lane) {
    const auto [format, n, m] = numbers_in(lane);
    return ieee::maximum(format, n, m, lane.environment);
}

i128 equal(const Lane& lane) {
    return all_ones_if(order(lane, Comparison::quiet) == Order::equal);
}

i128 greater(const Lane& lane) {
    return all_ones_if(order(lane) == Order::greater);
}

i128 greater_or_equal(const Lane& lane) {
    return all_ones_if_either(order(lane), Order::greater, Order::equal);
}

i128 less(const Lane& lane) {
    return all_ones_if(order(lane) == Order::less);
}

i128 less_or_equal(const Lane& lane) {
    return all_ones_if_either(order(lane), Order::less, Order::equal);
}

i128 absolute_greater(const Lane& lane) {
    return all_ones_if(order_of_magnitudes(lane) == Order::greater);
}

i128 absolute_greater_or_equal(const Lane& lane) {
    return all_ones_if_either(order_of_magnitudes(lane), Order::greater, Order::equal);
}

i128 from_fixed(const Lane& lane) {
    const ieee::FixedFormat fixed{static_cast<u8>(lane.bits), lane.is_signed, static_cast<u8>(-lane.m)};
    return ieee::from_fixed(format_with(lane.bits), fixed, static_cast<u64>(lane.n), lane.environment);
}

i128 rounded_to_fixed(const Lane& lane, Rounding rounding) {
    const ieee::FixedFormat fixed{static_cast<u8>(lane.bits), lane.is_signed, static_cast<u8>(-lane.m)};
    return ieee::to_fixed(fixed, format_with(lane.bits), numbers_in(lane).n, rounding, lane.environment);
}

i128 to_half(const Lane& lane) {
    return ieee::convert(ieee::binary16, ieee::binary32, static_cast<u32>(lane.n), lane.environment);
}

i128 from_half(const Lane& lane) {
    return ieee::convert(ieee::binary32, ieee::binary16, static_cast<u16>(lane.n), lane.environment);
}

i128 to_alternative_half(const Lane& lane) {
    return ieee::convert(ieee::alternative_half, ieee::binary32, static_cast<u32>(lane.n), lane.environment);
}

i128 from_alternative_half(const Lane& lane) {
    return ieee::convert(ieee::binary32, ieee::alternative_half, static_cast<u16>(lane.n), lane.environment);
}

}  // namespace pmusim::simd::fp
