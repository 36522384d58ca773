// This file implements addition, logic, comparison and conditional moves.

#include <functional>

#include "cores/isa/mips/decoder.hpp"

namespace pmusim::mips {
namespace {

using Relation = affine::Comparison::Relation;

/// The second operand is rt or, in a row that has one, the immediate. The result goes to rd or else to rt.
Operands operands_of(const Decoder& decoder, const Fields& fields, u64 immediate) {
    if (!fields.has('i')) {
        return three_registers(decoder, fields);
    }
    return {.d = decoder.destination(fields['t']),
            .n = decoder.source(fields['s']),
            .m = slot::zero,
            .imm = immediate};
}

Operands signed_operands(const Decoder& decoder, const Fields& fields) {
    return operands_of(decoder, fields, fields.has('i') ? fields.signed_field('i') : 0);
}

affine::Term second_term(const Operands& operands) {
    return {.slot = operands.m, .constant = operands.imm};
}

template <auto Function>
void emit(const Decoder& decoder, const Operands& operands) {
    if (operands.m == slot::zero) {
        decoder.block.emit<run_on_immediate<Function>>(operands);
    } else {
        decoder.block.emit<run_on_registers<Function>>(operands);
    }
}

enum class Sign : u8 { plus, minus };

template <typename Signed, Sign Operator>
u64 wrapping_sum(u64 left, u64 right) {
    return static_cast<Signed>(Operator == Sign::plus ? left + right : left - right);
}

template <typename Signed, Sign Operator>
void run_trapping_sum(Cpu& cpu, const Op& op) {
    const i128 left = static_cast<Signed>(cpu[op.n]);
    const i128 right = static_cast<Signed>(cpu[op.m] + op.imm);
    const i128 exact = Operator == Sign::plus ? left + right : left - right;
    if (exact != static_cast<Signed>(exact)) {
        throw Fault{&op, {.kind = TrapKind::arithmetic}};
    }
    cpu[op.d] = exact;
}

template <typename Signed, Sign Operator>
Operands describe_sum(const Decoder& decoder, const Fields& fields) {
    const Operands operands = signed_operands(decoder, fields);
    decoder.describe({.destination = operands.d,
                      .left = {operands.n},
                      .right = second_term(operands),
                      .subtract = Operator == Sign::minus,
                      .format = sizeof(Signed) == sizeof(u32) ? word_format : doubleword_format});
    return operands;
}

template <typename Signed, Sign Operator>
void sum(Decoder& decoder, const Fields& fields) {
    emit<wrapping_sum<Signed, Operator>>(decoder, describe_sum<Signed, Operator>(decoder, fields));
}

template <typename Signed, Sign Operator>
void trapping_sum(Decoder& decoder, const Fields& fields) {
    decoder.instruction().may_trap = true;
    decoder.block.emit<run_trapping_sum<Signed, Operator>>(describe_sum<Signed, Operator>(decoder, fields));
}

u64 byte_sum(u64 left, u64 right) {
    return static_cast<u8>(left + right);
}

void add_bytes(Decoder& decoder, const Fields& fields) {
    const Operands operands = three_registers(decoder, fields);
    decoder.describe(
        {.destination = operands.d, .left = {operands.n}, .right = {operands.m}, .format = {.bits = 8}});
    emit<byte_sum>(decoder, operands);
}

u64 not_or(u64 left, u64 right) {
    return ~(left | right);
}

void bitwise_and(Decoder& decoder, const Fields& fields) {
    const Operands operands = operands_of(decoder, fields, fields['i']);
    if (operands.imm != 0 && std::has_single_bit(operands.imm + 1)) {
        const auto width = static_cast<u8>(std::popcount(operands.imm));
        decoder.describe({.destination = operands.d, .left = {operands.n}, .format = {.bits = width}});
    }
    emit<std::bit_and<u64>{}>(decoder, operands);
}

/// Decodes OR and XOR, which are moves when an operand is zero.
template <auto Function>
void combine(Decoder& decoder, const Fields& fields) {
    const Operands operands = operands_of(decoder, fields, fields['i']);
    if (operands.n == slot::zero || (operands.m == slot::zero && operands.imm == 0)) {
        decoder.describe({.destination = operands.d,
                          .left = {operands.n},
                          .right = second_term(operands),
                          .format = decoder.register_format()});
    }
    emit<Function>(decoder, operands);
}

void bitwise_nor(Decoder& decoder, const Fields& fields) {
    emit<not_or>(decoder, three_registers(decoder, fields));
}

void load_upper(Decoder& decoder, const Fields& fields) {
    decoder.emit_constant(decoder.destination(fields['t']), extend_word(fields['i'] << 16));
}

template <auto Function, Relation Tested>
void set_on(Decoder& decoder, const Fields& fields) {
    const Operands operands = signed_operands(decoder, fields);
    decoder.describe(Tested, {operands.n}, second_term(operands));
    emit<Function>(decoder, operands);
}

template <bool IfZero>
void conditional_move(Decoder& decoder, const Fields& fields) {
    decoder.source(fields['d']);
    decoder.block.emit<run_conditional_move<IfZero>>(three_registers(decoder, fields));
}

constexpr auto bitwise_or = combine<std::bit_or<u64>{}>;
constexpr auto bitwise_xor = combine<std::bit_xor<u64>{}>;
constexpr auto set_on_less = set_on<std::less<i64>{}, Relation::signed_less>;
constexpr auto set_on_below = set_on<std::less<u64>{}, Relation::unsigned_less>;
constexpr auto set_on_equal = set_on<std::equal_to<u64>{}, Relation::equal>;
constexpr auto set_on_unequal = set_on<std::not_equal_to<u64>{}, Relation::equal>;

using enum Sign;
using enum Cores;

// clang-format off
constexpr Row rows[] = {
    {"addiu",  "001001 sssss ttttt iiiii iiiii iiiiii", sum<i32, plus>},
    {"addu",   "000000 sssss ttttt ddddd 00000 100001", sum<i32, plus>},
    {"subu",   "000000 sssss ttttt ddddd 00000 100011", sum<i32, minus>},
    {"daddiu", "011001 sssss ttttt iiiii iiiii iiiiii", sum<i64, plus>,           mips64},
    {"daddu",  "000000 sssss ttttt ddddd 00000 101101", sum<i64, plus>,           mips64},
    {"dsubu",  "000000 sssss ttttt ddddd 00000 101111", sum<i64, minus>,          mips64},
    {"addi",   "001000 sssss ttttt iiiii iiiii iiiiii", trapping_sum<i32, plus>},
    {"add",    "000000 sssss ttttt ddddd 00000 100000", trapping_sum<i32, plus>},
    {"sub",    "000000 sssss ttttt ddddd 00000 100010", trapping_sum<i32, minus>},
    {"daddi",  "011000 sssss ttttt iiiii iiiii iiiiii", trapping_sum<i64, plus>,  mips64},
    {"dadd",   "000000 sssss ttttt ddddd 00000 101100", trapping_sum<i64, plus>,  mips64},
    {"dsub",   "000000 sssss ttttt ddddd 00000 101110", trapping_sum<i64, minus>, mips64},
    {"baddu",  "011100 sssss ttttt ddddd 00000 101000", add_bytes,                cavium},

    {"andi",   "001100 sssss ttttt iiiii iiiii iiiiii", bitwise_and},
    {"and",    "000000 sssss ttttt ddddd 00000 100100", bitwise_and},
    {"ori",    "001101 sssss ttttt iiiii iiiii iiiiii", bitwise_or},
    {"or",     "000000 sssss ttttt ddddd 00000 100101", bitwise_or},
    {"xori",   "001110 sssss ttttt iiiii iiiii iiiiii", bitwise_xor},
    {"xor",    "000000 sssss ttttt ddddd 00000 100110", bitwise_xor},
    {"nor",    "000000 sssss ttttt ddddd 00000 100111", bitwise_nor},
    {"lui",    "001111 00000 ttttt iiiii iiiii iiiiii", load_upper},

    {"slti",   "001010 sssss ttttt iiiii iiiii iiiiii", set_on_less},
    {"slt",    "000000 sssss ttttt ddddd 00000 101010", set_on_less},
    {"sltiu",  "001011 sssss ttttt iiiii iiiii iiiiii", set_on_below},
    {"sltu",   "000000 sssss ttttt ddddd 00000 101011", set_on_below},
    {"seqi",   "011100 sssss ttttt iiiii iiiii 101110", set_on_equal,             cavium},
    {"seq",    "011100 sssss ttttt ddddd 00000 101010", set_on_equal,             cavium},
    {"snei",   "011100 sssss ttttt iiiii iiiii 101111", set_on_unequal,           cavium},
    {"sne",    "011100 sssss ttttt ddddd 00000 101011", set_on_unequal,           cavium},

    {"movz",   "000000 sssss ttttt ddddd 00000 001010", conditional_move<true>},
    {"movn",   "000000 sssss ttttt ddddd 00000 001011", conditional_move<false>},
};
// clang-format on

}  // namespace

Rows arithmetic_rows() {
    return rows;
}

}  // namespace pmusim::mips
