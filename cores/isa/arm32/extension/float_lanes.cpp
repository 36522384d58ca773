#include "cores/isa/arm32/extension/float_lanes.hpp"

#include "cores/isa/float/arithmetic.hpp"
#include "cores/isa/simd/float_lanes.hpp"

namespace pmusim::arm32::unfused {
namespace {

using ieee::binary32;

constexpr u32 two = std::bit_cast<u32>(2.0F);
constexpr u32 three = std::bit_cast<u32>(3.0F);

u32 single(i128 element) {
    return static_cast<u32>(element);
}

/// Returns the product of a Newton-Raphson step, in which infinity times zero is zero.
u32 step_product(const Lane& lane) {
    const u32 left = single(ieee::flush_operand(binary32, single(lane.n), lane.environment));
    const u32 right = single(ieee::flush_operand(binary32, single(lane.m), lane.environment));
    if (binary32.is_infinity_times_zero(left, right)) {
        return 0;
    }
    return ieee::multiply(left, right, lane.environment);
}

}  // namespace

i128 multiply_add(const Lane& lane) {
    return ieee::add(single(lane.d), single(simd::fp::multiply(lane)), lane.environment);
}

i128 multiply_subtract(const Lane& lane) {
    return ieee::add(single(lane.d), ieee::negate(single(simd::fp::multiply(lane))), lane.environment);
}

i128 reciprocal_step(const Lane& lane) {
    return ieee::subtract(two, step_product(lane), lane.environment);
}

i128 reciprocal_square_root_step(const Lane& lane) {
    return ieee::divide(ieee::subtract(three, step_product(lane), lane.environment), two, lane.environment);
}

}  // namespace pmusim::arm32::unfused
