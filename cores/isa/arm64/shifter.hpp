#pragma once

#include "cores/isa/arm64/decoder.hpp"

namespace pmusim::arm64 {

/// The types are in the order of their encodings.
enum class Shift : u8 { lsl, lsr, asr, ror };

/// Returns the op that shifts n by the sum of m and `shift`, modulo the width that the X field gives.
OpHandler shift_handler(const Fields& fields, Shift type);

/// Returns whether fast-forward can follow a value that is truncated to this width.
constexpr bool is_whole_element(unsigned width) {
    return width >= 8 && std::has_single_bit(width);
}

}  // namespace pmusim::arm64
