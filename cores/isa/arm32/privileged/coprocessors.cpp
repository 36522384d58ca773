// This file implements MRC, MCR, VMRS and VMSR, and the checks that let a kernel switch the VFP's registers
// lazily.

#include "cores/isa/arm32/integer/system.hpp"
#include "cores/isa/arm32/privileged/instructions.hpp"

namespace pmusim::arm32::privileged {
namespace {

constexpr SystemRegister TPIDRURO = cp15_register(0, 13, 0, 3);

// In these two, `imm` is the register's index in control_register_table().

void run_read(Cpu& cpu, const Op& op) {
    cpu[op.d] = control_register_table()[op.imm].value_in(architecture_of(cpu).controls());
}

void run_write(Cpu& cpu, const Op& op) {
    architecture_of(cpu).write(control_register_table()[op.imm], cpu[op.n]);
}

void run_require_coprocessor_access(Cpu& cpu, const Op& op) {
    undefined_unless(op, architecture_of(cpu).may_use_extensions());
}

template <u64 Needed>
void run_require_extension(Cpu& cpu, const Op& op) {
    undefined_unless(op, (cpu[extension_access_slot] & Needed) != 0);
}

/// The coprocessor's number is in the same bits of every encoding.
u32 coprocessor_of(const Fields& fields) {
    return bits(fields.word, 11, 8);
}

SystemRegister register_of(const Fields& fields) {
    return coprocessor_register(coprocessor_of(fields), fields['o'], fields['N'], fields['M'], fields['p']);
}

/// The rest of CP15's identification space is reserved, and reads as zero.
bool is_reserved_identification(const Fields& fields) {
    constexpr u32 last_group = 7;
    return coprocessor_of(fields) == control_coprocessor && fields['o'] == 0 && fields['N'] == 0 &&
           fields['M'] <= last_group;
}

/// Emits the permission checks, and returns the register's index in control_register_table().
u64 prepare_access(Decoder& decoder, const Fields& fields, const ControlRegister& row) {
    mark_as_system_instruction(decoder.instruction());
    require_privilege(decoder);
    if (coprocessor_of(fields) == vfp_coprocessor) {
        decoder.block.emit<run_require_coprocessor_access>();
    }
    return &row - control_register_table().data();
}

template <u64 Needed>
void decode_checked(Decoder& decoder, const Fields& fields) {
    decoder.block.emit<run_require_extension<Needed>>();
    as_in_user_mode(decoder, fields);
    decoder.source(extension_access_slot);
}

}  // namespace

void read_coprocessor(Decoder& decoder, const Fields& fields) {
    const ControlRegister* const row = find_control_register(register_of(fields));
    if (row != nullptr) {
        const bool to_flags = fields['t'] == pc;
        const Slot destination = to_flags ? integer::scratch::operand : decoder.destination(fields['t']);
        decoder.block.emit<run_read>({.d = destination, .imm = prepare_access(decoder, fields, *row)});
        if (to_flags) {
            integer::emit_write_nzcv(decoder, destination);
        }
    } else if (is_reserved_identification(fields)) {
        require_privilege(decoder);
        decoder.emit_constant(decoder.destination(fields['t']), 0);
    } else {
        as_in_user_mode(decoder, fields);
    }
}

void write_coprocessor(Decoder& decoder, const Fields& fields) {
    const SystemRegister id = register_of(fields);
    const Slot value = decoder.source(fields['t']);
    if (const ControlRegister* const row = find_control_register(id)) {
        isa::refuse_if(row->write == ControlRegister::Write::undefined);
        decoder.block.emit<run_write>({.n = value, .imm = prepare_access(decoder, fields, *row)});
        decoder.instruction().synchronises = row->write == ControlRegister::Write::changes_context;
        if (row->storage == &ControlRegisters::contextidr) {
            decoder.instruction().event = Event::context_id_writes;
        }
    } else if (id == TPIDRURO) {
        require_privilege(decoder);
        decoder.emit_copy(decoder.destination(slot::thread_pointer), value);
    } else if (!decode_maintenance(decoder, id, value)) {
        as_in_user_mode(decoder, fields);
    }
}

void checked_vfp(Decoder& decoder, const Fields& fields) {
    decode_checked<allows_vfp>(decoder, fields);
}

void checked_simd(Decoder& decoder, const Fields& fields) {
    decode_checked<allows_simd>(decoder, fields);
}

}  // namespace pmusim::arm32::privileged
