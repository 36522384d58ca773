#pragma once

#include "cores/isa/arm32/extension_decoder.hpp"
#include "cores/isa/simd/lanes.hpp"

namespace pmusim::arm32 {

/// What a family of Advanced SIMD instructions has in common.
struct LaneClass {
    /// The element widths that exist, ORed together. A pattern with no size field has just one.
    u8 widths = 0;
    Work work = Work::simd;
    bool raises_exceptions = false;
    /// The lane function itself looks at the old destination.
    bool reads_destination = false;
    bool reads_fpscr_control = false;
};

/// What is done to each lane.
struct LaneOperation {
    OpHandler handler = nullptr;
    LaneClass family;
    simd::Finish finish = simd::Finish::wrap;
};

/// The op for any form: the immediate is a simd::Shape.
void run_lanes(Cpu& cpu, const Op& op, simd::LaneFunction function);

/// The forms say where the operands are and how wide their elements. In the patterns, z is the size, Q is set
/// for quadwords, and U for unsigned elements (with no U they are signed). A second operand that is marked s
/// instead of m is a scalar, and i is a shift's amount, with L above it.
namespace form {

using Form = void (*)(ExtensionDecoder&, const Fields&, const LaneOperation&);

void same(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The same with the operands exchanged.
void reversed(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// Adjacent elements of the operands, laid end to end.
void pairwise(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The result's elements are twice as wide.
void lengthen(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// So are the first operand's.
void wide(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The operands' elements are twice as wide.
void narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);

// With one register operand. The second is 0, or the amount of a shift, which is negative to the right.
void unary(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// Each pair of elements is taken as one.
void unary_pairs(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void unary_narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
/// The second operand is the width.
void unary_long(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void left(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void left_long(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void right(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);
void right_narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);

/// Like same(), but the handler is run on each doubleword and takes no shape.
void by_doublewords(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation);

}  // namespace form
}  // namespace pmusim::arm32
