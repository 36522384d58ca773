#pragma once

#include "cores/isa/float/software.hpp"
#include "cores/isa/simd/float_lanes.hpp"

/// The floating-point lane functions use these helpers to read their operands.
namespace pmusim::simd::fp {

struct Numbers {
    ieee::Format format;
    u64 n;
    u64 m;
};

inline Numbers numbers_in(const Lane& lane) {
    const auto cut = [&](i128 element) { return static_cast<u64>(element) & low_mask(lane.bits); };
    return {format_with(lane.bits), cut(lane.n), cut(lane.m)};
}

inline Numbers flushed_numbers_in(const Lane& lane) {
    const auto [format, n, m] = numbers_in(lane);
    return {format, flush_operand(format, n, lane.environment), flush_operand(format, m, lane.environment)};
}

/// Calls `operation` with n and m as singles or as doubles.
template <typename Operation>
auto in_own_precision(const Lane& lane, Operation operation) {
    using Result = decltype(operation(u64{}, u64{}));
    if (lane.bits == 32) {
        return Result{operation(static_cast<u32>(lane.n), static_cast<u32>(lane.m))};
    }
    return operation(static_cast<u64>(lane.n), static_cast<u64>(lane.m));
}

inline u64 propagate_nan(ieee::Format format, u64 nan, ieee::Environment& environment) {
    return ieee::add(format, nan, nan, environment);
}

}  // namespace pmusim::simd::fp
