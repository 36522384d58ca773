#include "cores/isa/arm32/integer/alu.hpp"

namespace pmusim::arm32::integer {
namespace {

template <OperandForm Form>
Shifted second_operand(const Cpu& cpu, const Op& op) {
    switch (Form) {
    case OperandForm::immediate:
    case OperandForm::rotated_immediate:
        return {static_cast<u32>(op.imm), test_bit(op.imm, 31)};
    case OperandForm::plain:
        return {word_in(cpu, op.m), false};
    case OperandForm::lsl:
        return shift<ShiftType::lsl>(word_in(cpu, op.m), op.shift);
    case OperandForm::lsr:
        return shift<ShiftType::lsr>(word_in(cpu, op.m), op.shift);
    case OperandForm::asr:
        return shift<ShiftType::asr>(word_in(cpu, op.m), op.shift);
    default:
        return shift<ShiftType::ror>(word_in(cpu, op.m), op.shift);
    }
}

template <bool SetsFlags>
u32 add_with_carry(Cpu& cpu, u32 left, u32 right, u64 carry) {
    const u64 sum = u64{left} + right + carry;
    const auto result = static_cast<u32>(sum);
    if constexpr (SetsFlags) {
        cpu[slot::c] = sum >> 32;
        cpu[slot::v] = ((left ^ result) & (right ^ result)) >> 31;
    }
    return result;
}

template <bool SetsFlags>
u32 subtract(Cpu& cpu, u32 left, u32 right) {
    i32 difference = 0;
    const bool overflow =
        __builtin_sub_overflow(static_cast<i32>(left), static_cast<i32>(right), &difference);
    if constexpr (SetsFlags) {
        cpu[slot::c] = left >= right ? 1 : 0;
        cpu[slot::v] = overflow ? 1 : 0;
    }
    return difference;
}

template <Alu Operation, bool SetsFlags>
u32 calculate(Cpu& cpu, u32 left, u32 right) {
    switch (Operation) {
    case Alu::add:
        return add_with_carry<SetsFlags>(cpu, left, right, 0);
    case Alu::adc:
        return add_with_carry<SetsFlags>(cpu, left, right, cpu[slot::c]);
    case Alu::sub:
        return subtract<SetsFlags>(cpu, left, right);
    case Alu::sbc:
        return add_with_carry<SetsFlags>(cpu, left, ~right, cpu[slot::c]);
    case Alu::rsb:
        return subtract<SetsFlags>(cpu, right, left);
    case Alu::rsc:
        return add_with_carry<SetsFlags>(cpu, right, ~left, cpu[slot::c]);
    case Alu::and_:
        return left & right;
    case Alu::eor:
        return left ^ right;
    case Alu::orr:
        return left | right;
    case Alu::orn:
        return left | ~right;
    case Alu::bic:
        return left & ~right;
    case Alu::mov:
        return right;
    default:
        return ~right;
    }
}

template <Alu Operation, OperandForm Form, bool SetsFlags>
void run_alu(Cpu& cpu, const Op& op) {
    const Shifted operand = second_operand<Form>(cpu, op);
    const u32 result = calculate<Operation, SetsFlags>(cpu, word_in(cpu, op.n), operand.value);
    cpu[op.d] = result;
    if constexpr (SetsFlags) {
        set_nz(cpu, result);
        if constexpr (is_logical(Operation) && Form != OperandForm::immediate && Form != OperandForm::plain) {
            cpu[slot::c] = operand.carry ? 1 : 0;
        }
    }
}

template <Alu Operation>
OpHandler handler_of(OperandForm form, bool sets_flags) {
    OpHandler handler = nullptr;
    specialise<OperandForm::ror>(form, [&](auto fixed) {
        handler = sets_flags ? BlockBuilder::handler<run_alu<Operation, fixed(), true>>()
                             : BlockBuilder::handler<run_alu<Operation, fixed(), false>>();
    });
    return handler;
}

}  // namespace

OpHandler alu_handler(Alu operation, OperandForm form, bool sets_flags) {
    OpHandler handler = nullptr;
    specialise<Alu::mvn>(operation, [&](auto fixed) { handler = handler_of<fixed()>(form, sets_flags); });
    return handler;
}

}  // namespace pmusim::arm32::integer
