#include "cores/isa/arm32/integer/system.hpp"

#include "cores/isa/arm/register_access.hpp"
#include "cores/isa/arm32/extension/tables.hpp"
#include "cores/isa/arm32/integer/shifter.hpp"

namespace pmusim::arm32::integer {
namespace {

constexpr SystemRegister tpidrurw_id = cp15_register(0, 13, 0, 2);
constexpr SystemRegister tpidruro_id = cp15_register(0, 13, 0, 3);

void run_read_status(Cpu& cpu, const Op& op) {
    cpu[op.d] = read_apsr(cpu);
}

void run_write_nzcv(Cpu& cpu, const Op& op) {
    write_nzcv(cpu, word_in(cpu, op.n));
}

template <const Field& Part>
void run_write_status_field(Cpu& cpu, const Op& op) {
    cpu[op.d] = Part.of(cpu[op.n]);
}

void run_require_little_endian(Cpu& cpu, const Op& op) {
    if (cpsr::e.of(cpu[op.n]) != 0) {
        throw Fault{&op, {.kind = TrapKind::missing_instruction}};
    }
}

SystemRegister cp15_register_of(const Fields& fields) {
    return cp15_register(fields['o'], fields['N'], fields['M'], fields['p']);
}

void decode_as_extension(Decoder& decoder, const Pattern& arm_encoding, u32 word) {
    decode_extension(decoder.block, decoder.variant, arm_encoding.value() | (word & ~arm_encoding.mask()),
                     decoder.pc_value());
}

}  // namespace

void breakpoint(Decoder& decoder, const Fields& fields) {
    decoder.block.fault(TrapKind::breakpoint, fields['i']);
}

void if_then(Decoder& decoder, const Fields& fields) {
    // The condition AL has no opposite, so its IT block can have no "else" instructions.
    const auto first = static_cast<Condition>(fields['f']);
    const bool has_else_of_always = first == Condition::always && !std::has_single_bit(fields['e']);
    refuse_if(decoder.in_it_block() || first > Condition::always || has_else_of_always);
}

void read_status(Decoder& decoder, const Fields& fields) {
    decoder.instruction().sources |= all_flags | SlotSet{q_flag, ge_flags};
    decoder.block.emit<run_read_status>({.d = decoder.destination(fields['d'])});
}

void write_status(Decoder& decoder, const Fields& fields) {
    Slot value = scratch::operand;
    if (fields.has('x')) {
        decoder.emit_constant(value, arm_modified_immediate(fields['x']));
    } else {
        value = decoder.source(fields['n']);
    }
    if (fields.flag('E')) {
        decoder.block.emit<run_require_little_endian>({.n = value});
    }
    if (fields.flag('F')) {
        emit_write_nzcv(decoder, value);
        decoder.block.emit<run_write_status_field<cpsr::q>>({.d = decoder.destination(q_flag), .n = value});
    }
    if (fields.flag('G')) {
        decoder.block.emit<run_write_status_field<cpsr::ge>>(
            {.d = decoder.destination(ge_flags), .n = value});
    }
}

void emit_write_nzcv(Decoder& decoder, Slot value) {
    decoder.instruction().destinations |= all_flags;
    decoder.block.emit<run_write_nzcv>({.n = value});
}

void read_cp15(Decoder& decoder, const Fields& fields) {
    const SystemRegister id = cp15_register_of(fields);
    const bool to_flags = fields['t'] == pc;
    const Slot destination = to_flags ? scratch::operand : decoder.destination(fields['t']);
    if (id == tpidruro_id || id == tpidrurw_id) {
        const Slot thread_register = decoder.source(id == tpidruro_id ? slot::thread_pointer : tpidrurw);
        decoder.emit_masked_copy(destination, thread_register, low_mask(32));
    } else {
        decoder.synchronises();
        decoder.block.emit<arm::run_read_system_register<u32>>(
            {.d = destination, .imm = static_cast<u64>(id)});
    }
    if (to_flags) {
        emit_write_nzcv(decoder, destination);
    }
}

void write_cp15(Decoder& decoder, const Fields& fields) {
    const SystemRegister id = cp15_register_of(fields);
    const Slot value = decoder.source(fields['t']);
    if (id == tpidrurw_id) {
        decoder.emit_masked_copy(decoder.destination(tpidrurw), value, low_mask(32));
    } else {
        decoder.synchronises();
        decoder.block.emit<arm::run_write_system_register>({.n = value, .imm = static_cast<u64>(id)});
    }
}

void floating_point(Decoder& decoder, const Fields& fields) {
    static constexpr Pattern unconditional = "1110 ---- ---- ---- ---- ---- ---- ----";
    refuse_if(!decoder.variant.has_fpu);
    decode_as_extension(decoder, unconditional, fields.word);
}

void simd_data_processing(Decoder& decoder, const Fields& fields) {
    static constexpr Pattern in_arm = "1111 001U ---- ---- ---- ---- ---- ----";
    refuse_if(!decoder.variant.has_neon);
    decode_as_extension(decoder, in_arm, in_arm.insert(fields.word, 'U', fields['U']));
}

void simd_load_store(Decoder& decoder, const Fields& fields) {
    static constexpr Pattern in_arm = "1111 0100 ---- ---- ---- ---- ---- ----";
    refuse_if(!decoder.variant.has_neon);
    decode_as_extension(decoder, in_arm, fields.word);
}

}  // namespace pmusim::arm32::integer
