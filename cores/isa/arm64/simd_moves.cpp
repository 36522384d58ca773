// This file implements Advanced SIMD's constants, copies, permutations and table look-ups.

#include "cores/isa/arm64/tables.hpp"
#include "cores/isa/arm64/vectors.hpp"
#include "cores/isa/float/format.hpp"

namespace pmusim::arm64 {
namespace {

// In these ops `shift` is the width of an element, and `option` the number of elements.

/// `imm` is the element's index in slot n.
void run_duplicate(Cpu& cpu, const Op& op) {
    const u64 filled = simd::replicate(read_element(cpu, op.n, op.imm, op.shift), op.shift);
    const unsigned bits = op.shift * op.option;
    write_vector(cpu, op.d, {filled & low_mask(bits), bits > 64 ? filled : 0});
}

/// Copies element `imm` of slot n to element `a` of slot d.
void run_insert(Cpu& cpu, const Op& op) {
    write_element(&cpu[op.d], op.a, op.shift, read_element(cpu, op.n, op.imm, op.shift));
}

/// Copies element `a` of slot n to d. `imm` masks a sign-extended result.
template <bool Signed>
void run_move_to_general(Cpu& cpu, const Op& op) {
    const u64 element = read_element(cpu, op.n, op.a, op.shift);
    cpu[op.d] = Signed ? sign_extend(element, op.shift) & op.imm : element;
}

/// An origin returns the source of element `index` of a result. The sources are numbered through n and then
/// through m.
using Origin = unsigned (*)(unsigned index, unsigned count, unsigned parameter);

unsigned unzipped(unsigned index, unsigned /*count*/, unsigned part) {
    return 2 * index + part;
}

unsigned zipped(unsigned index, unsigned count, unsigned part) {
    return index % 2 * count + (part * count + index) / 2;
}

unsigned transposed(unsigned index, unsigned count, unsigned part) {
    return index % 2 * count + index / 2 * 2 + part;
}

unsigned extracted(unsigned index, unsigned /*count*/, unsigned distance) {
    return index + distance;
}

unsigned reversed(unsigned index, unsigned /*count*/, unsigned group) {
    return index ^ (group - 1);
}

template <Origin From>
void run_permute(Cpu& cpu, const Op& op) {
    simd::Vector result{};
    for (unsigned index = 0; index < op.option; ++index) {
        const unsigned origin = From(index, op.option, op.imm);
        const u64 element = origin < op.option ? read_element(cpu, op.n, origin, op.shift)
                                               : read_element(cpu, op.m, origin - op.option, op.shift);
        write_element(result.data(), index, op.shift, element);
    }
    write_vector(cpu, op.d, result);
}

/// The table is the `imm` registers that start with register number `n`.
template <bool KeepsOthers>
void run_look_up(Cpu& cpu, const Op& op) {
    constexpr unsigned per_register = 16;
    simd::Vector result{};
    for (unsigned index = 0; index < op.option; ++index) {
        const u64 wanted = read_element(cpu, op.m, index, 8);
        const u64 member = wanted / per_register;
        u64 element = KeepsOthers ? read_element(cpu, op.d, index, 8) : 0;
        if (member < op.imm) {
            element =
                read_element(cpu, vector_slot((op.n + member) % vector_count), wanted % per_register, 8);
        }
        write_element(result.data(), index, 8, element);
    }
    write_vector(cpu, op.d, result);
}

/// Sets or clears the bits of `imm` in the low half, which is slot n, and in the high one, which is slot m.
template <bool Sets>
void run_modify(Cpu& cpu, const Op& op) {
    const auto modified = [&](Slot half) { return Sets ? cpu[half] | op.imm : cpu[half] & ~op.imm; };
    write_vector(cpu, op.d, {modified(op.n), op.option > 1 ? modified(op.m) : 0});
}

template <bool Sets>
void emit_modify(Decoder& decoder, const Fields& fields, u64 pattern, bool reads_destination) {
    Operands operands{.d = decoder.vector_destination(fields['d']),
                      .n = slot::zero,
                      .m = slot::zero,
                      .option = static_cast<u8>(vector_bits(fields) / 64),
                      .imm = pattern};
    if (reads_destination) {
        operands.n = decoder.vector_source(fields['d'], vector_bits(fields));
        operands.m = operands.n + 1;
    }
    decoder.instruction().work = Work::simd;
    decoder.block.emit<run_modify<Sets>>(operands);
}

/// The I field inverts the constant.
void emit_vector_constant(Decoder& decoder, const Fields& fields, u64 element, unsigned bits) {
    emit_modify<true>(decoder, fields, simd::replicate(fields.flag('I') ? ~element : element, bits), false);
}

u64 shifted_byte(const Fields& fields) {
    return u64{fields['i']} << 8 * fields['h'];
}

template <unsigned Bits>
void move_shifted(Decoder& decoder, const Fields& fields) {
    emit_vector_constant(decoder, fields, shifted_byte(fields), Bits);
}

template <unsigned Bits, bool Sets>
void modify(Decoder& decoder, const Fields& fields) {
    emit_modify<Sets>(decoder, fields, simd::replicate(shifted_byte(fields), Bits), true);
}

void move_shifting_ones(Decoder& decoder, const Fields& fields) {
    const unsigned distance = 8 * (fields['h'] + 1);
    emit_vector_constant(decoder, fields, u64{fields['i']} << distance | low_mask(distance), 32);
}

void move_byte_mask(Decoder& decoder, const Fields& fields) {
    u64 mask = 0;
    for_each_bit(fields['i'], [&](unsigned byte) { mask |= low_mask(8) << 8 * byte; });
    emit_vector_constant(decoder, fields, mask, 64);
}

void move_float(Decoder& decoder, const Fields& fields) {
    const bool is_double = fields.flag('f');
    refuse_if(is_double && !fields.flag('Q'));
    const u64 value = expand_immediate(is_double ? ieee::binary64 : ieee::binary32, fields['i']);
    emit_vector_constant(decoder, fields, value, is_double ? 64 : 32);
}

/// The e field gives an element's size by its lowest set bit, and its index by those above.
struct Element {
    unsigned size;
    u8 bits;
    unsigned index;
};

Element element_of(const Fields& fields) {
    const unsigned size = std::countr_zero(fields['e']);
    refuse_if(size >= size_count);
    return {size, static_cast<u8>(8 << size), fields['e'] >> (size + 1)};
}

ElementPlace source_element(Decoder& decoder, const Fields& fields, unsigned index, unsigned bits) {
    const ElementPlace place = place_of(fields['n'], index, bits);
    decoder.reads(place.slot);
    return place;
}

unsigned element_count(const Fields& fields, unsigned bits) {
    refuse_if(bits == vector_bits(fields));
    return vector_bits(fields) / bits;
}

template <bool FromGeneral>
void duplicate(Decoder& decoder, const Fields& fields) {
    const Element element = element_of(fields);
    const ElementPlace source = FromGeneral ? ElementPlace{decoder.source(fields['n']), 0}
                                            : source_element(decoder, fields, element.index, element.bits);
    decoder.instruction().work = Work::simd;
    emit_duplicate(decoder, decoder.vector_destination(fields['d']), source, element.bits,
                   fields.has('Q') ? element_count(fields, element.bits) : 1);
}

template <bool FromGeneral>
void insert(Decoder& decoder, const Fields& fields) {
    const Element element = element_of(fields);
    const ElementPlace source =
        FromGeneral ? ElementPlace{decoder.source(fields['n']), 0}
                    : source_element(decoder, fields, fields['i'] >> element.size, element.bits);
    const ElementPlace target = place_of(fields['d'], element.index, element.bits);
    decoder.instruction().work = Work::simd;
    decoder.block.emit<run_insert>({.d = decoder.merges(target.slot),
                                    .n = source.slot,
                                    .a = target.index,
                                    .shift = element.bits,
                                    .imm = source.index});
}

template <bool Signed>
void move_to_general(Decoder& decoder, const Fields& fields) {
    const Element element = element_of(fields);
    refuse_if(Signed ? element.bits >= register_bits(fields) : (element.bits == 64) != fields.flag('X'));
    const ElementPlace source = source_element(decoder, fields, element.index, element.bits);
    decoder.instruction().work = Work::float_to_integer;
    decoder.block.emit<run_move_to_general<Signed>>({.d = decoder.destination(fields['d']),
                                                     .n = source.slot,
                                                     .a = source.index,
                                                     .shift = element.bits,
                                                     .imm = low_mask(register_bits(fields))});
}

/// The elements are bytes unless there is a z field.
template <Origin From>
void emit_permute(Decoder& decoder, const Fields& fields, unsigned parameter) {
    const u8 bits = 8 << fields['z'];
    const unsigned width = vector_bits(fields);
    decoder.instruction().work = Work::simd;
    decoder.block.emit<run_permute<From>>(
        {.d = decoder.vector_destination(fields['d']),
         .n = decoder.vector_source(fields['n'], width),
         .m = fields.has('m') ? decoder.vector_source(fields['m'], width) : slot::zero,
         .shift = bits,
         .option = static_cast<u8>(element_count(fields, bits)),
         .imm = parameter});
}

template <Origin From>
void permute(Decoder& decoder, const Fields& fields) {
    emit_permute<From>(decoder, fields, fields['p']);
}

void extract(Decoder& decoder, const Fields& fields) {
    refuse_if(8 * fields['i'] >= vector_bits(fields));
    emit_permute<extracted>(decoder, fields, fields['i']);
}

template <unsigned ContainerBits>
void reverse(Decoder& decoder, const Fields& fields) {
    const unsigned group = ContainerBits / (8U << fields['z']);
    refuse_if(group < 2);
    emit_permute<reversed>(decoder, fields, group);
}

template <bool KeepsOthers>
void look_up(Decoder& decoder, const Fields& fields) {
    const unsigned length = fields['l'] + 1;
    for (unsigned member = 0; member < length; ++member) {
        decoder.vector_source((fields['n'] + member) % vector_count, 128);
    }
    if (KeepsOthers) {
        decoder.vector_source(fields['d'], vector_bits(fields));
    }
    decoder.instruction().work = Work::simd;
    decoder.block.emit<run_look_up<KeepsOthers>>(
        {.d = decoder.vector_destination(fields['d']),
         .n = static_cast<Slot>(fields['n']),
         .m = decoder.vector_source(fields['m'], vector_bits(fields)),
         .option = static_cast<u8>(element_count(fields, 8)),
         .imm = length});
}

// clang-format off
constexpr Row rows[] = {
    {"movi, mvni (32-bit)", "0QI 0111100000 iii 0hh0 01 iiiii ddddd",    move_shifted<32>},
    {"orr (32-bit)",        "0Q0 0111100000 iii 0hh1 01 iiiii ddddd",    modify<32, true>},
    {"bic (32-bit)",        "0Q1 0111100000 iii 0hh1 01 iiiii ddddd",    modify<32, false>},
    {"movi, mvni (16-bit)", "0QI 0111100000 iii 10h0 01 iiiii ddddd",    move_shifted<16>},
    {"orr (16-bit)",        "0Q0 0111100000 iii 10h1 01 iiiii ddddd",    modify<16, true>},
    {"bic (16-bit)",        "0Q1 0111100000 iii 10h1 01 iiiii ddddd",    modify<16, false>},
    {"movi, mvni (ones)",   "0QI 0111100000 iii 110h 01 iiiii ddddd",    move_shifting_ones},
    {"movi (8-bit)",        "0Q0 0111100000 iii 1110 01 iiiii ddddd",    move_shifted<8>},
    {"movi (64-bit)",       "0Q1 0111100000 iii 1110 01 iiiii ddddd",    move_byte_mask},
    {"fmov (vector)",       "0Qf 0111100000 iii 1111 01 iiiii ddddd",    move_float},
    {"dup (element)",       "0Q0 01110000 eeeee 0 0000 1 nnnnn ddddd",   duplicate<false>},
    {"dup (scalar)",        "010 11110000 eeeee 0 0000 1 nnnnn ddddd",   duplicate<false>},
    {"dup (general)",       "0Q0 01110000 eeeee 0 0001 1 nnnnn ddddd",   duplicate<true>},
    {"ins (general)",       "010 01110000 eeeee 0 0011 1 nnnnn ddddd",   insert<true>},
    {"ins (element)",       "011 01110000 eeeee 0 iiii 1 nnnnn ddddd",   insert<false>},
    {"smov",                "0X0 01110000 eeeee 0 0101 1 nnnnn ddddd",   move_to_general<true>},
    {"umov",                "0X0 01110000 eeeee 0 0111 1 nnnnn ddddd",   move_to_general<false>},
    {"uzp1, uzp2",          "0Q0 01110 zz 0 mmmmm 0 p01 10 nnnnn ddddd", permute<unzipped>},
    {"trn1, trn2",          "0Q0 01110 zz 0 mmmmm 0 p10 10 nnnnn ddddd", permute<transposed>},
    {"zip1, zip2",          "0Q0 01110 zz 0 mmmmm 0 p11 10 nnnnn ddddd", permute<zipped>},
    {"ext",                 "0Q1 01110 00 0 mmmmm 0 iiii 0 nnnnn ddddd", extract},
    {"tbl",                 "0Q0 01110 00 0 mmmmm 0 ll0 00 nnnnn ddddd", look_up<false>},
    {"tbx",                 "0Q0 01110 00 0 mmmmm 0 ll1 00 nnnnn ddddd", look_up<true>},
    {"rev64",               "0Q0 01110 zz 10000 00000 10 nnnnn ddddd",   reverse<64>},
    {"rev32",               "0Q1 01110 zz 10000 00000 10 nnnnn ddddd",   reverse<32>},
    {"rev16",               "0Q0 01110 zz 10000 00001 10 nnnnn ddddd",   reverse<16>},
};
// clang-format on

}  // namespace

void emit_duplicate(Decoder& decoder, Slot destination, ElementPlace source, unsigned bits, unsigned count) {
    decoder.block.emit<run_duplicate>({.d = destination,
                                       .n = source.slot,
                                       .shift = static_cast<u8>(bits),
                                       .option = static_cast<u8>(count),
                                       .imm = source.index});
}

void emit_unzip(Decoder& decoder, Operands registers, unsigned bits, unsigned count, bool odd) {
    registers.shift = bits;
    registers.option = count;
    registers.imm = odd ? 1 : 0;
    decoder.block.emit<run_permute<unzipped>>(registers);
}

std::span<const Row> simd_move_encodings() {
    return rows;
}

}  // namespace pmusim::arm64
