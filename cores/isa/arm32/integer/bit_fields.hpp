#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

// Instructions that move bits about within a word.

void move_top(Decoder& decoder, const Fields& fields);
/// Bits k up to w of d come from n, or are cleared if n is r15.
void bit_field_insert(Decoder& decoder, const Fields& fields);
/// The w + 1 bits of n from k up, unsigned if U.
void bit_field_extract(Decoder& decoder, const Fields& fields);
/// PKHTB if T, or else PKHBT.
void pack_halfwords(Decoder& decoder, const Fields& fields);

// m is rotated by r bytes, extended (with zeros if U) and added to n, unless n is r15.
void extend_byte(Decoder& decoder, const Fields& fields);
void extend_halfword(Decoder& decoder, const Fields& fields);
void extend_two_bytes(Decoder& decoder, const Fields& fields);

// The wide Thumb encodings of these give m a second time, as n.
void count_leading_zeros(Decoder& decoder, const Fields& fields);
void reverse_bits(Decoder& decoder, const Fields& fields);
void reverse_bytes(Decoder& decoder, const Fields& fields);
void reverse_bytes_in_halfwords(Decoder& decoder, const Fields& fields);
void reverse_signed_halfword(Decoder& decoder, const Fields& fields);

}  // namespace pmusim::arm32::integer
