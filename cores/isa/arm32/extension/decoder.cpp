#include "cores/isa/arm32/extension/decoder.hpp"

namespace pmusim::arm32 {
namespace {

constexpr unsigned register_count = 32;

u32 fifth_bit(const Fields& fields, char letter) {
    return fields[static_cast<char>(letter - 'a' + 'A')];
}

}  // namespace

RegisterRange RegisterRange::singles(unsigned first, unsigned count) {
    refuse_unless(count != 0 && first + count <= register_count);
    return {static_cast<u8>(2 * double_slot(0) + first), static_cast<u8>(count)};
}

RegisterRange RegisterRange::doubles(unsigned first, unsigned count) {
    refuse_unless(count != 0 && first + count <= register_count);
    return of_slots(double_slot(first), count);
}

SlotSet RegisterRange::slots() const {
    SlotSet set;
    for (unsigned word = 0; word < words; ++word) {
        set.add(static_cast<Slot>((first_word + word) / 2));
    }
    return set;
}

unsigned single_number(const Fields& fields, char letter) {
    return fields[letter] << 1 | fifth_bit(fields, letter);
}

unsigned double_number(const Fields& fields, char letter) {
    return fifth_bit(fields, letter) << 4 | fields[letter];
}

RegisterRange float_register(const Fields& fields, char letter, bool is_double) {
    return is_double ? RegisterRange::doubles(double_number(fields, letter))
                     : RegisterRange::singles(single_number(fields, letter));
}

RegisterRange vector_register(const Fields& fields, char letter, bool is_quad) {
    const unsigned number = double_number(fields, letter);
    const unsigned count = is_quad ? 2 : 1;
    refuse_unless(number % count == 0);
    return RegisterRange::doubles(number, count);
}

Slot core_register(const Fields& fields, char letter) {
    refuse_unless(fields[letter] != pc_number);
    return static_cast<Slot>(fields[letter]);
}

RegisterRange ExtensionDecoder::reads(RegisterRange range) const {
    instruction().sources |= range.slots();
    return range;
}

RegisterRange ExtensionDecoder::writes(RegisterRange range) const {
    instruction().destinations |= range.slots();
    const unsigned end_word = range.first_word + range.words;
    if (range.first_word % 2 != 0) {
        merges(range.slot());
    }
    if (end_word % 2 != 0) {
        merges(static_cast<Slot>(end_word / 2));
    }
    return range;
}

}  // namespace pmusim::arm32
