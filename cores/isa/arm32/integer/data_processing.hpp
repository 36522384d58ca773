#pragma once

#include "cores/isa/arm32/integer/alu.hpp"

namespace pmusim::arm32::integer {

// The second operand is whichever the pattern has: x, i, m shifted by s, or m shifted by k. A pattern without
// n uses d in its place.
void decode_alu(Decoder& decoder, const Fields& fields, Alu operation);
void decode_comparison(Decoder& decoder, const Fields& fields, Alu operation);
/// Decodes the arithmetic of an exception return. It sets no flags, and leaves its result in scratch::target.
void decode_alu_into_target(Decoder& decoder, const Fields& fields, Alu operation, u32 n);
/// Decodes the 16-bit shifts, which shift m by k, or d by s.
void decode_narrow_shift(Decoder& decoder, const Fields& fields, ShiftType type);
/// Decodes `base` plus or minus four times j. The result goes to d or, if the pattern has no d, back to
/// `base`.
void decode_word_offset(Decoder& decoder, const Fields& fields, Alu operation, Slot base);
/// Decodes the 16-bit forms that reach every register and leave the flags alone.
void decode_high_registers(Decoder& decoder, const Fields& fields, Alu operation);

template <Alu Operation>
void alu(Decoder& decoder, const Fields& fields) {
    decode_alu(decoder, fields, Operation);
}

/// Decodes TST, TEQ, CMP or CMN, which set the flags and discard the result.
template <Alu Operation>
void compare(Decoder& decoder, const Fields& fields) {
    decode_comparison(decoder, fields, Operation);
}

template <ShiftType Type>
void narrow_shift(Decoder& decoder, const Fields& fields) {
    decode_narrow_shift(decoder, fields, Type);
}

template <Alu Operation, Slot Base>
void word_offset(Decoder& decoder, const Fields& fields) {
    decode_word_offset(decoder, fields, Operation, Base);
}

template <Alu Operation>
void high_registers(Decoder& decoder, const Fields& fields) {
    decode_high_registers(decoder, fields, Operation);
}

}  // namespace pmusim::arm32::integer
