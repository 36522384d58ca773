#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

// The list is r; the base goes up if U, moves before each word if P, and is written back if W.
void load_multiple(Decoder& decoder, const Fields& fields);
void store_multiple(Decoder& decoder, const Fields& fields);

// The 16-bit forms.
void narrow_load_multiple(Decoder& decoder, const Fields& fields);
void narrow_store_multiple(Decoder& decoder, const Fields& fields);
/// R adds the PC to the list.
void pop(Decoder& decoder, const Fields& fields);
/// R adds LR to the list.
void push(Decoder& decoder, const Fields& fields);

}  // namespace pmusim::arm32::integer
