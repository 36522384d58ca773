#include "cores/isa/simd/lanes.hpp"

#include <algorithm>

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

i128 finish(i128 result, i128 old, Shape shape, Status& status) {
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

}  // namespace

Vector apply(LaneFunction function, Shape shape, Vector d, Vector n, Vector m, Status& status) {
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
