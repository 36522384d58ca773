#include "cores/isa/simd/lanes.hpp"

#include <algorithm>
#include <type_traits>

namespace pmusim::simd {
namespace {

i128 element(const Vector& vector, unsigned index, unsigned bits, bool is_signed) {
    const unsigned position = index * bits;
    return extend(vector[position / 64] >> position % 64, bits, is_signed);
}

i128 saturate(i128 value, unsigned bits, bool is_signed, Status& status) {
    const i128 lowest = is_signed ? -i128{bit(bits - 1)} : 0;
    const i128 clamped = std::clamp(value, lowest, lowest + low_mask(bits));
    status.saturated |= clamped != value;
    return clamped;
}

[[gnu::always_inline]] inline i128 finish(i128 result, i128 old, Shape shape, Status& status) {
    const auto fit = [&](i128 value) { return saturate(value, shape.d_bits, shape.is_signed, status); };
    switch (shape.finish) {
    case Finish::wrap:
        break;
    case Finish::add:
        return old + result;
    case Finish::subtract:
        return old - result;
    case Finish::saturate:
        return fit(result);
    case Finish::saturate_unsigned:
        return saturate(result, shape.d_bits, false, status);
    case Finish::saturating_add:
        return fit(old + fit(result));
    case Finish::saturating_subtract:
        return fit(old - fit(result));
    }
    return result;
}

/// This is apply() for the usual case, in which all elements are of one type.
template <typename Element>
Vector apply_to(LaneFunction function, Shape shape, const Vector& d, const Vector& n, const Vector& m,
                Status& status) {
    using Elements = std::array<Element, sizeof(Vector) / sizeof(Element)>;
    const auto old = std::bit_cast<Elements>(d);
    const auto left = std::bit_cast<Elements>(n);
    const auto right = std::bit_cast<Elements>(m);
    Elements results{};
    for (unsigned index = 0; index < shape.count; ++index) {
        const i128 second = shape.m_bits != 0 ? i128{right[index]} : i128{shape.immediate};
        const Lane lane{left[index],       second, old[index], 8 * sizeof(Element), std::is_signed_v<Element>,
                        status.environment};
        const i128 result = function(lane);
        results[index] = static_cast<Element>(
            shape.finish == Finish::wrap ? result : finish(result, old[index], shape, status));
    }
    return std::bit_cast<Vector>(results);
}

}  // namespace

Vector apply(LaneFunction function, Shape shape, const Vector& d, const Vector& n, const Vector& m,
             Status& status) {
    if (shape.d_bits == shape.n_bits && (shape.m_bits == shape.n_bits || shape.m_bits == 0)) {
        static constexpr std::array for_unsigned = {&apply_to<u8>, &apply_to<u16>, &apply_to<u32>,
                                                    &apply_to<u64>};
        static constexpr std::array for_signed = {&apply_to<i8>, &apply_to<i16>, &apply_to<i32>,
                                                  &apply_to<i64>};
        const auto& by_size = shape.is_signed ? for_signed : for_unsigned;
        return by_size[std::countr_zero(shape.n_bits / 8U)](function, shape, d, n, m, status);
    }
    Vector results{};
    for (unsigned index = 0; index < shape.count; ++index) {
        const Lane lane{
            .n = element(n, index, shape.n_bits, shape.is_signed),
            .m = shape.m_bits != 0 ? element(m, index, shape.m_bits, shape.is_signed) : shape.immediate,
            .d = element(d, index, shape.d_bits, shape.is_signed),
            .bits = shape.n_bits,
            .is_signed = shape.is_signed,
            .environment = status.environment};
        const auto result = static_cast<u64>(finish(function(lane), lane.d, shape, status));
        const unsigned position = index * shape.d_bits;
        results[position / 64] |= (result & low_mask(shape.d_bits)) << position % 64;
    }
    return results;
}

}  // namespace pmusim::simd
