#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

// These functions decode arithmetic that saturates, or that works on the lanes of a word. U makes it
// unsigned.

enum class Lanes : u8 { add16, asx, sax, sub16, add8, sub8 };

/// p chooses between wrapping, saturating and halving.
void decode_parallel(Decoder& decoder, const Fields& fields, Lanes lanes);

template <Lanes Kind>
void parallel(Decoder& decoder, const Fields& fields) {
    decode_parallel(decoder, fields, Kind);
}

void select_bytes(Decoder& decoder, const Fields& fields);
void sum_absolute_differences(Decoder& decoder, const Fields& fields);
/// Decodes QADD and its variants, which add n to m, or subtract it if N is set. D doubles n first.
void saturating_add(Decoder& decoder, const Fields& fields);
/// Decodes SSAT and USAT. They shift n by k (to the right if R is set) and saturate it to the width that w
/// gives.
void saturate(Decoder& decoder, const Fields& fields);
void saturate_halfwords(Decoder& decoder, const Fields& fields);

}  // namespace pmusim::arm32::integer
