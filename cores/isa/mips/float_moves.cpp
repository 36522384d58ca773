// This file implements the instructions that copy floating-point registers or access the FPU's control
// registers.

#include <functional>

#include "cores/isa/mips/decoder.hpp"

namespace pmusim::mips {
namespace {

unsigned begin(const Decoder& decoder, const Fields& fields, Work work) {
    decoder.use_fpu();
    decoder.instruction().work = work;
    return fields.flag('f') ? sizeof(u64) : sizeof(u32);
}

/// Returns a slot that holds the register's value in its low bits.
Slot read(const Decoder& decoder, FloatRegister from) {
    if (from.shift == 0) {
        return from.slot;
    }
    decoder.emit_read_half(scratch::value, from);
    return scratch::value;
}

void write(const Decoder& decoder, unsigned number, unsigned bytes, Slot from) {
    const FloatRegister to = decoder.float_destination(number, bytes);
    if (bytes == sizeof(u64)) {
        decoder.emit_copy(to.slot, from);
    } else {
        decoder.emit_write_half(to, from);
    }
}

void move_from_float(Decoder& decoder, const Fields& fields) {
    const unsigned bytes = begin(decoder, fields, Work::float_to_integer);
    refuse_if(8 * bytes > decoder.register_format().bits);
    const FloatRegister from = decoder.float_source(fields['S'], bytes);
    if (bytes == sizeof(u64)) {
        decoder.emit_copy(decoder.destination(fields['t']), from.slot);
    } else {
        decoder.emit_read_half(decoder.destination(fields['t']), from);
    }
}

void move_to_float(Decoder& decoder, const Fields& fields) {
    const unsigned bytes = begin(decoder, fields, Work::float_move);
    refuse_if(8 * bytes > decoder.register_format().bits);
    write(decoder, fields['S'], bytes, decoder.source(fields['t']));
}

void move_from_high_half(Decoder& decoder, const Fields& fields) {
    begin(decoder, fields, Work::float_to_integer);
    const Slot from = decoder.float_source(fields['S'], sizeof(u64)).slot;
    decoder.emit_read_half(decoder.destination(fields['t']), {from, 32});
}

void move_to_high_half(Decoder& decoder, const Fields& fields) {
    begin(decoder, fields, Work::float_move);
    const Slot to = decoder.merges(decoder.float_destination(fields['S'], sizeof(u64)).slot);
    decoder.emit_write_half({to, 32}, decoder.source(fields['t']));
}

void move(Decoder& decoder, const Fields& fields) {
    const unsigned bytes = begin(decoder, fields, Work::float_move);
    write(decoder, fields['D'], bytes, read(decoder, decoder.float_source(fields['S'], bytes)));
}

u64 without(u64 value, u64 mask) {
    return value & ~mask;
}

template <auto Function>
void change_sign(Decoder& decoder, const Fields& fields) {
    const unsigned bytes = begin(decoder, fields, Work::float_move);
    const Slot from = read(decoder, decoder.float_source(fields['S'], bytes));
    decoder.block.emit<run_on_immediate<Function>>(
        {.d = scratch::value, .n = from, .imm = bit(8 * bytes - 1)});
    write(decoder, fields['D'], bytes, scratch::value);
}

/// Copies n to d if m is zero or, with `option` set, if it is not. `shift` and `a` are the shifts of the
/// halves of d and n, and `imm` is a mask of the format's width.
void run_conditional_float_move(Cpu& cpu, const Op& op) {
    if ((cpu[op.m] != 0) == (op.option != 0)) {
        cpu[op.d] = without(cpu[op.d], op.imm << op.shift) | (cpu[op.n] >> op.a & op.imm) << op.shift;
    }
}

/// The move tests the general register t or the condition code c. If V is set it moves on non-zero, and
/// otherwise on zero.
void conditional_float_move(Decoder& decoder, const Fields& fields) {
    const unsigned bytes = begin(decoder, fields, Work::float_move);
    const FloatRegister from = decoder.float_source(fields['S'], bytes);
    const FloatRegister to = decoder.float_source(fields['D'], bytes);
    const Slot tested =
        fields.has('c') ? decoder.emit_float_condition(fields['c']) : decoder.source(fields['t']);
    decoder.block.emit<run_conditional_float_move>({.d = decoder.destination(to.slot),
                                                    .n = from.slot,
                                                    .m = tested,
                                                    .a = from.shift,
                                                    .shift = to.shift,
                                                    .option = static_cast<u8>(fields['V']),
                                                    .imm = low_mask(8 * bytes)});
}

template <bool IfFalse>
void move_on_condition(Decoder& decoder, const Fields& fields) {
    begin(decoder, fields, Work::alu);
    decoder.source(fields['d']);
    decoder.block.emit<run_conditional_move<IfFalse>>({.d = decoder.destination(fields['d']),
                                                       .n = decoder.source(fields['s']),
                                                       .m = decoder.emit_float_condition(fields['c'])});
}

/// These are the FPU's control registers. All but FIR are views of FCSR.
enum class Control : u8 { fir = 0, fccr = 25, fexr = 26, fenr = 28, fcsr = 31 };

constexpr Field fccr_fcc{7, 0};
constexpr Field fenr_fs{2, 2};
constexpr u64 fenr_in_place = fcsr::enables.mask() | fcsr::rm.mask();

u32 read_control(const Cpu& cpu, Control control) {
    constexpr u32 fir = 0x00730000;  // FIR announces F64, and the formats L, W, D and S.
    switch (control) {
    case Control::fir:
        return fir;
    case Control::fccr:
        return cpu[float_conditions];
    case Control::fexr:
        return cpu[float_exceptions];
    case Control::fenr:
        return (cpu[float_controls] & fenr_in_place) | fenr_fs.with(fcsr::fs.of(cpu[float_controls]));
    default:
        return read_fcsr(cpu);
    }
}

void run_read_control(Cpu& cpu, const Op& op) {
    cpu[op.d] = extend_word(read_control(cpu, static_cast<Control>(op.option)));
}

void run_write_conditions(Cpu& cpu, const Op& op) {
    cpu[float_conditions] = fccr_fcc.of(cpu[op.n]);
}

void run_write_control(Cpu& cpu, const Op& op) {
    u64 value = cpu[op.n];
    if (static_cast<Control>(op.option) == Control::fexr) {
        value = without(read_fcsr(cpu), fcsr::exceptions) | (value & fcsr::exceptions);
    } else if (static_cast<Control>(op.option) == Control::fenr) {
        value = without(read_fcsr(cpu), fcsr::controls) | (value & fenr_in_place) |
                fcsr::fs.with(fenr_fs.of(value));
    }
    constexpr u64 unimplemented_operation = bit(5);  // This cause is always enabled.
    if ((fcsr::cause.of(value) & (fcsr::enables.of(value) | unimplemented_operation)) != 0) {
        throw Fault{&op, {.kind = TrapKind::arithmetic}};
    }
    write_fcsr(cpu, value);
}

constexpr SlotSet fcsr_slots = {float_controls, float_exceptions, float_conditions};

Control control_of(const Fields& fields) {
    const auto control = static_cast<Control>(fields['S']);
    refuse_if(control != Control::fir && control != Control::fccr && control != Control::fexr &&
              control != Control::fenr && control != Control::fcsr);
    return control;
}

void move_from_control(Decoder& decoder, const Fields& fields) {
    begin(decoder, fields, Work::float_to_integer);
    decoder.instruction().sources = fcsr_slots;
    decoder.block.emit<run_read_control>(
        {.d = decoder.destination(fields['t']), .option = static_cast<u8>(control_of(fields))});
}

void move_to_control(Decoder& decoder, const Fields& fields) {
    begin(decoder, fields, Work::float_move);
    const Control control = control_of(fields);
    refuse_if(control == Control::fir);
    const Operands operands{.n = decoder.source(fields['t']), .option = static_cast<u8>(control)};
    if (control == Control::fccr) {
        decoder.destination(float_conditions);
        decoder.block.emit<run_write_conditions>(operands);
        return;
    }
    Instruction& instruction = decoder.instruction();
    instruction.destinations = fcsr_slots;
    instruction.merged = control == Control::fcsr ? SlotSet{} : fcsr_slots;
    instruction.may_trap = true;
    decoder.block.emit<run_write_control>(operands);
}

// clang-format off
constexpr Row rows[] = {
    {"mfc1",      "010001 0000f ttttt SSSSS 00000 000000", move_from_float},
    {"cfc1",      "010001 00010 ttttt SSSSS 00000 000000", move_from_control},
    {"mfhc1",     "010001 00011 ttttt SSSSS 00000 000000", move_from_high_half},
    {"mtc1",      "010001 0010f ttttt SSSSS 00000 000000", move_to_float},
    {"ctc1",      "010001 00110 ttttt SSSSS 00000 000000", move_to_control},
    {"mthc1",     "010001 00111 ttttt SSSSS 00000 000000", move_to_high_half},
    {"abs.fmt",   "010001 1000f 00000 SSSSS DDDDD 000101", change_sign<without>},
    {"mov.fmt",   "010001 1000f 00000 SSSSS DDDDD 000110", move},
    {"neg.fmt",   "010001 1000f 00000 SSSSS DDDDD 000111", change_sign<std::bit_xor<u64>{}>},
    {"movcf.fmt", "010001 1000f ccc0V SSSSS DDDDD 010001", conditional_float_move},
    {"movzn.fmt", "010001 1000f ttttt SSSSS DDDDD 01001V", conditional_float_move},
    {"movf",      "000000 sssss ccc00 ddddd 00000 000001", move_on_condition<true>},
    {"movt",      "000000 sssss ccc01 ddddd 00000 000001", move_on_condition<false>},
};
// clang-format on

}  // namespace

Rows float_move_rows() {
    return rows;
}

}  // namespace pmusim::mips
