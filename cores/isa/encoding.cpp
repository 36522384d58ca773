#include "cores/isa/encoding.hpp"

namespace pmusim {

u32 Pattern::extract(u32 word, char letter) const {
    const u64 mask = mask_of(letter);
    if (const u64 lowest = mask & -mask; mask != 0 && ((mask + lowest) & mask) == 0) {
        return (word & mask) >> std::countr_zero(mask);  // The usual field is in one piece.
    }
    u32 field = 0;
    unsigned filled = 0;
    for_each_bit(mask, [&](unsigned position) { field |= ((word >> position) & 1) << filled++; });
    return field;
}

u32 Pattern::insert(u32 word, char letter, u32 field) const {
    const u32 mask = mask_of(letter);
    word &= ~mask;
    unsigned used = 0;
    for_each_bit(mask, [&](unsigned position) { word |= ((field >> used++) & 1) << position; });
    return word;
}

unsigned Pattern::width_of(char letter) const {
    return std::popcount(mask_of(letter));
}

}  // namespace pmusim
