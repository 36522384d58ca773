#pragma once

#include "cores/isa/arm/exclusives.hpp"
#include "cores/isa/arm32/integer/load_store.hpp"

namespace pmusim::arm32::integer {

using arm::clear_exclusive;

void decode_load_exclusive(Decoder& decoder, const Fields& fields, Element element);
void decode_store_exclusive(Decoder& decoder, const Fields& fields, Element element);
/// Decodes SWP, or SWPB if B is set.
void swap_with_memory(Decoder& decoder, const Fields& fields);

template <Element Moved>
void load_exclusive(Decoder& decoder, const Fields& fields) {
    decode_load_exclusive(decoder, fields, Moved);
}

template <Element Moved>
void store_exclusive(Decoder& decoder, const Fields& fields) {
    decode_store_exclusive(decoder, fields, Moved);
}

}  // namespace pmusim::arm32::integer
