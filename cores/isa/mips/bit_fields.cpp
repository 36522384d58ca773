// This file implements shifts, bit fields, byte swaps and bit counts.

#include "cores/isa/mips/decoder.hpp"

namespace pmusim::mips {
namespace {

/// Returns a result of T's width as a register holds it.
template <typename T>
u64 extended(u64 value) {
    return sign_extend(value, bits_in<T>);
}

template <typename T>
u64 left(u64 value, u64 amount) {
    return extended<T>(value << amount % bits_in<T>);
}

template <typename T>
u64 logical(u64 value, u64 amount) {
    return extended<T>(static_cast<T>(value) >> amount % bits_in<T>);
}

template <typename T>
u64 arithmetic(u64 value, u64 amount) {
    return sign_extend(value, bits_in<T>) >> amount % bits_in<T>;
}

template <typename T>
u64 rotated(u64 value, u64 amount) {
    return extended<T>(std::rotr(static_cast<T>(value), amount % bits_in<T>));
}

/// The field U, in the rows that have it, adds 32 to the amount.
Operands shift_operands(const Decoder& decoder, const Fields& fields) {
    return {.d = decoder.destination(fields['d']),
            .n = decoder.source(fields['t']),
            .imm = fields['U'] << 5 | fields['a']};
}

template <auto Shift>
void shift(Decoder& decoder, const Fields& fields) {
    decoder.block.emit<run_on_immediate<Shift>>(shift_operands(decoder, fields));
}

template <typename T>
void shift_left(Decoder& decoder, const Fields& fields) {
    const Operands operands = shift_operands(decoder, fields);
    if (operands.d == scratch::discard) {
        return;  // NOP, SSNOP, EHB and PAUSE
    }
    decoder.describe({.destination = operands.d,
                      .left = {operands.n, static_cast<i64>(bit(operands.imm))},
                      .format = sizeof(T) == sizeof(u32) ? word_format : doubleword_format});
    decoder.block.emit<run_on_immediate<left<T>>>(operands);
}

template <auto Shift>
void shift_by_register(Decoder& decoder, const Fields& fields) {
    Operands operands = three_registers(decoder, fields);
    std::swap(operands.n, operands.m);
    decoder.block.emit<run_on_registers<Shift>>(operands);
}

// For bit fields, `shift` is the position and `imm` a mask.

template <typename T>
void run_extract(Cpu& cpu, const Op& op) {
    cpu[op.d] = extended<T>(cpu[op.n] >> op.shift & op.imm);
}

template <typename T>
void run_insert(Cpu& cpu, const Op& op) {
    cpu[op.d] = extended<T>((cpu[op.m] & ~op.imm) | (cpu[op.n] << op.shift & op.imm));
}

/// `option` is the width of the field.
void run_extract_signed(Cpu& cpu, const Op& op) {
    cpu[op.d] = sign_extend(cpu[op.n] >> op.shift, op.option);
}

/// Some rows add 32 to the position p, or to the other field, m.
enum class Add32 : u8 { neither, to_p, to_m, to_both };

template <Add32 Added>
u8 position_of(const Fields& fields) {
    return fields['p'] + (Added == Add32::to_p || Added == Add32::to_both ? 32 : 0);
}

template <Add32 Added>
u8 limit_of(const Fields& fields) {
    return fields['m'] + 1 + (Added == Add32::to_m || Added == Add32::to_both ? 32 : 0);
}

Operands field_operands(const Decoder& decoder, const Fields& fields, u8 position, u64 mask) {
    return {.d = decoder.destination(fields['t']),
            .n = decoder.source(fields['s']),
            .m = slot::zero,
            .shift = position,
            .imm = mask};
}

template <typename T, Add32 Added>
void extract(Decoder& decoder, const Fields& fields) {
    const u8 size = limit_of<Added>(fields);
    const Operands operands = field_operands(decoder, fields, position_of<Added>(fields), low_mask(size));
    refuse_if(operands.shift + size > static_cast<int>(bits_in<T>));
    if (operands.shift == 0) {
        decoder.describe(
            {.destination = operands.d, .left = {operands.n}, .format = {size, size == bits_in<T>}});
    }
    decoder.block.emit<run_extract<T>>(operands);
}

template <typename T, Add32 Added>
void insert(Decoder& decoder, const Fields& fields) {
    const u8 position = position_of<Added>(fields);
    const u8 end = limit_of<Added>(fields);
    refuse_if(end <= position);
    Operands operands = field_operands(decoder, fields, position, low_mask(end) & ~low_mask(position));
    operands.m = decoder.source(fields['t']);
    decoder.block.emit<run_insert<T>>(operands);
}

void emit_extract_signed(const Decoder& decoder, Operands operands, u8 size) {
    if (operands.shift == 0) {
        decoder.describe({.destination = operands.d, .left = {operands.n}, .format = {size, true}});
    }
    operands.option = size;
    decoder.block.emit<run_extract_signed>(operands);
}

template <Add32 Added>
void extract_signed(Decoder& decoder, const Fields& fields) {
    emit_extract_signed(decoder, field_operands(decoder, fields, position_of<Added>(fields), 0),
                        limit_of<Added>(fields));
}

template <Add32 Added>
void clear_and_insert(Decoder& decoder, const Fields& fields) {
    const u8 position = position_of<Added>(fields);
    decoder.block.emit<run_insert<u64>>(
        field_operands(decoder, fields, position, low_mask(limit_of<Added>(fields)) << position));
}

template <typename T>
void extend(Decoder& decoder, const Fields& fields) {
    emit_extract_signed(decoder, shift_operands(decoder, fields), bits_in<T>);
}

template <typename T>
u64 bytes_swapped_in_halves(u64 value) {
    constexpr u64 even_bytes = 0x00ff00ff00ff00ff;
    return extended<T>((value & even_bytes) << 8 | (value >> 8 & even_bytes));
}

u64 halves_reversed(u64 value) {
    return bytes_swapped_in_halves<u64>(swap_bytes(value));
}

template <typename T>
u64 leading_zeros(u64 value) {
    return std::countl_zero(static_cast<T>(value));
}

template <typename T>
u64 leading_ones(u64 value) {
    return std::countl_one(static_cast<T>(value));
}

template <typename T>
u64 population(u64 value) {
    return std::popcount(static_cast<T>(value));
}

template <auto Function>
void run_unary(Cpu& cpu, const Op& op) {
    cpu[op.d] = Function(cpu[op.n]);
}

template <auto Function>
void unary(Decoder& decoder, const Fields& fields) {
    decoder.block.emit<run_unary<Function>>(
        {.d = decoder.destination(fields['d']), .n = decoder.source(fields[fields.has('s') ? 's' : 't'])});
}

using enum Add32;
using enum Cores;

// clang-format off
constexpr Row rows[] = {
    {"sll",    "000000 00000 ttttt ddddd aaaaa 000000", shift_left<u32>},
    {"srl",    "000000 00000 ttttt ddddd aaaaa 000010", shift<logical<u32>>},
    {"rotr",   "000000 00001 ttttt ddddd aaaaa 000010", shift<rotated<u32>>},
    {"sra",    "000000 00000 ttttt ddddd aaaaa 000011", shift<arithmetic<u32>>},
    {"sllv",   "000000 sssss ttttt ddddd 00000 000100", shift_by_register<left<u32>>},
    {"srlv",   "000000 sssss ttttt ddddd 00000 000110", shift_by_register<logical<u32>>},
    {"rotrv",  "000000 sssss ttttt ddddd 00001 000110", shift_by_register<rotated<u32>>},
    {"srav",   "000000 sssss ttttt ddddd 00000 000111", shift_by_register<arithmetic<u32>>},
    {"dsll",   "000000 00000 ttttt ddddd aaaaa 111U00", shift_left<u64>,                     mips64},
    {"dsrl",   "000000 00000 ttttt ddddd aaaaa 111U10", shift<logical<u64>>,                 mips64},
    {"drotr",  "000000 00001 ttttt ddddd aaaaa 111U10", shift<rotated<u64>>,                 mips64},
    {"dsra",   "000000 00000 ttttt ddddd aaaaa 111U11", shift<arithmetic<u64>>,              mips64},
    {"dsllv",  "000000 sssss ttttt ddddd 00000 010100", shift_by_register<left<u64>>,        mips64},
    {"dsrlv",  "000000 sssss ttttt ddddd 00000 010110", shift_by_register<logical<u64>>,     mips64},
    {"drotrv", "000000 sssss ttttt ddddd 00001 010110", shift_by_register<rotated<u64>>,     mips64},
    {"dsrav",  "000000 sssss ttttt ddddd 00000 010111", shift_by_register<arithmetic<u64>>,  mips64},

    {"ext",    "011111 sssss ttttt mmmmm ppppp 000000", extract<u32, neither>},
    {"dextm",  "011111 sssss ttttt mmmmm ppppp 000001", extract<u64, to_m>,                  mips64},
    {"dextu",  "011111 sssss ttttt mmmmm ppppp 000010", extract<u64, to_p>,                  mips64},
    {"dext",   "011111 sssss ttttt mmmmm ppppp 000011", extract<u64, neither>,               mips64},
    {"ins",    "011111 sssss ttttt mmmmm ppppp 000100", insert<u32, neither>},
    {"dinsm",  "011111 sssss ttttt mmmmm ppppp 000101", insert<u64, to_m>,                   mips64},
    {"dinsu",  "011111 sssss ttttt mmmmm ppppp 000110", insert<u64, to_both>,                mips64},
    {"dins",   "011111 sssss ttttt mmmmm ppppp 000111", insert<u64, neither>,                mips64},
    {"cins",   "011100 sssss ttttt mmmmm ppppp 110010", clear_and_insert<neither>,           cavium64},
    {"cins32", "011100 sssss ttttt mmmmm ppppp 110011", clear_and_insert<to_p>,              cavium64},
    {"exts",   "011100 sssss ttttt mmmmm ppppp 111010", extract_signed<neither>,             cavium64},
    {"exts32", "011100 sssss ttttt mmmmm ppppp 111011", extract_signed<to_p>,                cavium64},

    {"seb",    "011111 00000 ttttt ddddd 10000 100000", extend<u8>},
    {"seh",    "011111 00000 ttttt ddddd 11000 100000", extend<u16>},
    {"wsbh",   "011111 00000 ttttt ddddd 00010 100000", unary<bytes_swapped_in_halves<u32>>},
    {"dsbh",   "011111 00000 ttttt ddddd 00010 100100", unary<bytes_swapped_in_halves<u64>>, mips64},
    {"dshd",   "011111 00000 ttttt ddddd 00101 100100", unary<halves_reversed>,              mips64},
    {"clz",    "011100 sssss ----- ddddd 00000 100000", unary<leading_zeros<u32>>},
    {"clo",    "011100 sssss ----- ddddd 00000 100001", unary<leading_ones<u32>>},
    {"dclz",   "011100 sssss ----- ddddd 00000 100100", unary<leading_zeros<u64>>,           mips64},
    {"dclo",   "011100 sssss ----- ddddd 00000 100101", unary<leading_ones<u64>>,            mips64},
    {"pop",    "011100 sssss 00000 ddddd 00000 101100", unary<population<u32>>,              cavium},
    {"dpop",   "011100 sssss 00000 ddddd 00000 101101", unary<population<u64>>,              cavium64},
};
// clang-format on

}  // namespace

Rows bit_field_rows() {
    return rows;
}

}  // namespace pmusim::mips
