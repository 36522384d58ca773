#pragma once

#include "cores/isa/arm32/extension/decoder.hpp"
#include "cores/isa/simd/lanes.hpp"

namespace pmusim::arm32 {

/// A class holds what a family of Advanced SIMD instructions has in common.
struct LaneClass {
    /// This is the OR of the valid element widths. A pattern with no size field has just one.
    u8 widths = 0;
    Work work = Work::simd;
    bool raises_exceptions = false;
    /// The lane function itself looks at the old destination.
    bool reads_destination = false;
    bool reads_fpscr_control = false;
};

/// An operation says what an instruction does to each lane.
struct LaneOperation {
    OpHandler handler = nullptr;
    LaneClass family;
    simd::Finish finish = simd::Finish::wrap;
};

/// Runs the op of any form. `imm` holds a simd::Shape.
void run_lanes(Cpu& cpu, const Op& op, simd::LaneFunction function);

/// A form says where the operands are and how wide their elements are. In the patterns, z is the size, Q is
/// set for quadwords, and U is set for unsigned elements (with no U they are signed). A second operand that
/// is marked s instead of m is a scalar. A shift's amount is i, with L above it.
namespace form {

using Form = void (*)(ExtensionDecoder&, const Fields&, const LaneOperation&);

void same(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// Works like same(), with the two operands exchanged.
void reversed(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// Lays the two operands end to end, and combines adjacent elements.
void pairwise(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The result's elements are twice as wide as the operands'.
void lengthen(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The elements of the result and of the first operand are twice as wide as the second operand's.
void wide(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The operands' elements are twice as wide as the result's.
void narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);

// These forms have one register operand. The second operand is 0 or the amount of a shift, which is negative
// for a right shift.
void unary(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// Each pair of elements is taken as one.
void unary_pairs(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void unary_narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The second operand is the width of an element, as VSHLL needs.
void unary_long(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void left(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void left_long(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void right(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void right_narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);

/// Works like same(), but runs the handler once for each doubleword, and gives it no shape.
void by_doublewords(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);

}  // namespace form
}  // namespace pmusim::arm32
