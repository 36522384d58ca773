#include "cores/isa/simd/float_lanes.hpp"

#include "cores/isa/float/arithmetic.hpp"
#include "cores/isa/simd/integer_lanes.hpp"

namespace pmusim::simd::f32 {
namespace {

using ieee::binary32;
using ieee::Order;

constexpr u32 two = std::bit_cast<u32>(2.0F);
constexpr u32 three = std::bit_cast<u32>(3.0F);

u32 single(i128 element) {
    return static_cast<u32>(element);
}

Order order(i128 left, i128 right, const Lane& lane) {
    return ieee::compare(single(left), single(right), ieee::Comparison::signalling, lane.environment);
}

Order order_of_magnitudes(const Lane& lane) {
    return order(ieee::absolute(single(lane.n)), ieee::absolute(single(lane.m)), lane);
}

bool is_at_least(Order relation) {
    return relation == Order::greater || relation == Order::equal;
}

/// Infinity times zero is zero here.
u32 step_product(const Lane& lane) {
    const u32 left = single(ieee::flush_operand(binary32, single(lane.n), lane.environment));
    const u32 right = single(ieee::flush_operand(binary32, single(lane.m), lane.environment));
    if (binary32.is_infinity_times_zero(left, right)) {
        return 0;
    }
    return ieee::multiply(left, right, lane.environment);
}

}  // namespace

i128 negate(const Lane& lane) {
    return ieee::negate(single(lane.n));
}

i128 absolute(const Lane& lane) {
    return ieee::absolute(single(lane.n));
}

i128 add(const Lane& lane) {
    return ieee::add(single(lane.n), single(lane.m), lane.environment);
}

i128 subtract(const Lane& lane) {
    return ieee::subtract(single(lane.n), single(lane.m), lane.environment);
}

i128 multiply(const Lane& lane) {
    return ieee::multiply(single(lane.n), single(lane.m), lane.environment);
}

i128 multiply_add(const Lane& lane) {
    return ieee::add(single(lane.d), single(f32::multiply(lane)), lane.environment);
}

i128 multiply_subtract(const Lane& lane) {
    return ieee::add(single(lane.d), ieee::negate(single(f32::multiply(lane))), lane.environment);
}

i128 absolute_difference(const Lane& lane) {
    return ieee::absolute(single(f32::subtract(lane)));
}

i128 minimum(const Lane& lane) {
    return ieee::minimum(binary32, single(lane.n), single(lane.m), lane.environment);
}

i128 maximum(const Lane& lane) {
    return ieee::maximum(binary32, single(lane.n), single(lane.m), lane.environment);
}

i128 equal(const Lane& lane) {
    return all_ones_if(ieee::compare(single(lane.n), single(lane.m), ieee::Comparison::quiet,
                                     lane.environment) == Order::equal);
}

i128 greater(const Lane& lane) {
    return all_ones_if(order(lane.n, lane.m, lane) == Order::greater);
}

i128 greater_or_equal(const Lane& lane) {
    return all_ones_if(is_at_least(order(lane.n, lane.m, lane)));
}

i128 less(const Lane& lane) {
    return all_ones_if(order(lane.n, lane.m, lane) == Order::less);
}

i128 less_or_equal(const Lane& lane) {
    return all_ones_if(is_at_least(order(lane.m, lane.n, lane)));
}

i128 absolute_greater(const Lane& lane) {
    return all_ones_if(order_of_magnitudes(lane) == Order::greater);
}

i128 absolute_greater_or_equal(const Lane& lane) {
    return all_ones_if(is_at_least(order_of_magnitudes(lane)));
}

i128 to_fixed(const Lane& lane) {
    const ieee::FixedFormat format{32, lane.is_signed, static_cast<u8>(-lane.m)};
    return ieee::to_fixed(format, binary32, single(lane.n), ieee::Rounding::toward_zero, lane.environment);
}

i128 from_fixed(const Lane& lane) {
    const ieee::FixedFormat format{32, lane.is_signed, static_cast<u8>(-lane.m)};
    return ieee::from_fixed(binary32, format, single(lane.n), lane.environment);
}

i128 to_half(const Lane& lane) {
    return ieee::convert(ieee::binary16, binary32, single(lane.n), lane.environment);
}

i128 from_half(const Lane& lane) {
    return ieee::convert(binary32, ieee::binary16, static_cast<u16>(lane.n), lane.environment);
}

i128 to_alternative_half(const Lane& lane) {
    return ieee::convert(ieee::alternative_half, binary32, single(lane.n), lane.environment);
}

i128 from_alternative_half(const Lane& lane) {
    return ieee::convert(binary32, ieee::alternative_half, static_cast<u16>(lane.n), lane.environment);
}

i128 reciprocal_step(const Lane& lane) {
    return ieee::subtract(two, step_product(lane), lane.environment);
}

i128 reciprocal_square_root_step(const Lane& lane) {
    return ieee::divide(ieee::subtract(three, step_product(lane), lane.environment), two, lane.environment);
}

}  // namespace pmusim::simd::f32
