// This file implements the instructions that read and write the status registers, and those that leave their
// work to the Arm32Privileged.

#include "cores/isa/arm32/integer/shifter.hpp"
#include "cores/isa/arm32/privileged/instructions.hpp"

namespace pmusim::arm32::privileged {
namespace {

using integer::word_in;

constexpr u32 control_bits = mask_bits | CPSR_M.mask();
constexpr u32 execution_state_bits = cpsr::it_low.mask() | cpsr::it_high.mask() | cpsr::t.mask();
constexpr SlotSet control_slots = {slot::exception_masks, mode_slot};
constexpr SlotSet application_slots = all_flags | SlotSet{q_flag, ge_flags};

void run_require_privilege(Cpu& cpu, const Op& op) {
    undefined_unless(op, cpu.level == Level::kernel);
}

void run_operation(Cpu& cpu, const Op& op) {
    cpu.trap_afterwards(op, TrapKind::privileged_operation, op.option);
}

void run_read_cpsr(Cpu& cpu, const Op& op) {
    cpu[op.d] = read_whole_cpsr(cpu) & ~execution_state_bits;
}

void run_read_spsr(Cpu& cpu, const Op& op) {
    undefined_unless(op, has_spsr(mode_of(cpu)));
    cpu[op.d] = spsr(cpu);
}

constexpr u32 merge(u32 old, u32 value, u32 mask) {
    return (old & ~mask) | (value & mask);
}

/// `imm` is the mask of the bits to write.
void run_write_spsr(Cpu& cpu, const Op& op) {
    undefined_unless(op, has_spsr(mode_of(cpu)));
    spsr(cpu) = merge(spsr(cpu), word_in(cpu, op.n), op.imm);
}

/// Writes the CPSR's exception masks and mode, unless the core is in user mode. Call it before changing
/// anything else.
void write_control(Cpu& cpu, const Op& op, u32 value, u32 mask) {
    if (cpu.level == Level::user) {
        return;
    }
    const u32 control = merge(cpu[slot::exception_masks] | cpu[mode_slot], value, mask);
    if (mode_in(control) == Mode::user) [[unlikely]] {
        cpu.trap_afterwards(op, TrapKind::privileged_operation, static_cast<u64>(Operation::leave_privilege));
        cpu[slot::exception_masks] = control & mask_bits;
    } else {
        cpu.write_exception_masks(op, control & mask_bits);
    }
    change_mode(cpu, mode_in(control));
}

/// `imm` is the mask of the bits to write.
void run_write_cpsr(Cpu& cpu, const Op& op) {
    const u32 value = word_in(cpu, op.n);
    if (cpsr::e.of(value & op.imm) != 0) {
        throw Fault{&op, {.kind = TrapKind::missing_instruction}};
    }
    write_control(cpu, op, value, op.imm & control_bits);
    if (cpsr::q.of(op.imm) != 0) {
        write_nzcv(cpu, value);
        cpu[q_flag] = cpsr::q.of(value);
    }
    if (cpsr::ge.of(op.imm) != 0) {
        cpu[ge_flags] = cpsr::ge.of(value);
    }
}

/// `imm` holds the value in its upper word, and the mask of the bits to write in its lower.
void run_change_state(Cpu& cpu, const Op& op) {
    write_control(cpu, op, op.imm >> 32, op.imm);
}

void run_send_event(Cpu& cpu, const Op& op) {
    PrivilegedServices& services = architecture_of(cpu).services();
    if (services.event_would_wake()) {
        cpu.trap_afterwards(op, TrapKind::privileged_operation, static_cast<u64>(Operation::send_event));
    } else {
        services.send_event(Reach::all_cores);
    }
}

}  // namespace

void require_privilege(Decoder& decoder) {
    decoder.block.emit<run_require_privilege>();
}

void mark_as_system_instruction(Instruction& instruction) {
    instruction.work = Work::system;
    instruction.stateful = true;
}

void emit_operation(Decoder& decoder, Operation operation) {
    Instruction& instruction = decoder.instruction();
    const Work work = instruction.work;
    decoder.synchronises();
    if (instruction.memory.kind != MemoryUse::Kind::none) {
        instruction.work = work;
    }
    decoder.block.emit<run_operation>({.option = static_cast<u8>(operation)});
}

void read_psr(Decoder& decoder, const Fields& fields) {
    const Slot destination = decoder.destination(fields['d']);
    if (fields.flag('R')) {
        decoder.instruction().stateful = true;
        decoder.block.emit<run_read_spsr>({.d = destination});
    } else {
        decoder.instruction().sources |= application_slots | control_slots;
        decoder.block.emit<run_read_cpsr>({.d = destination});
    }
}

void write_psr(Decoder& decoder, const Fields& fields) {
    Operands operands{.n = integer::scratch::operand};
    for_each_bit(fields['K'], [&](unsigned byte) { operands.imm |= low_mask(8) << 8 * byte; });
    if (!fields.flag('R') && (operands.imm & control_bits) == 0) {
        as_in_user_mode(decoder, fields);
        return;
    }
    if (fields.has('x')) {
        decoder.emit_constant(operands.n, integer::arm_modified_immediate(fields['x']));
    } else {
        operands.n = decoder.source(fields['n']);
    }
    Instruction& instruction = decoder.instruction();
    mark_as_system_instruction(instruction);
    if (fields.flag('R')) {
        decoder.block.emit<run_write_spsr>(operands);
    } else {
        instruction.destinations |=
            (operands.imm >> cpsr::ge.low) != 0 ? application_slots | control_slots : control_slots;
        decoder.block.emit<run_write_cpsr>(operands);
    }
}

void change_state(Decoder& decoder, const Fields& fields) {
    const u32 masks = !fields.has('E') || fields.flag('E') ? fields['X'] << CPSR_F.low : 0;
    const u64 value = (fields.flag('D') ? masks : 0) | fields['m'];
    mark_as_system_instruction(decoder.instruction());
    decoder.instruction().destinations |= control_slots;
    decoder.block.emit<run_change_state>(
        {.imm = value << 32 | masks | (fields.flag('M') ? CPSR_M.mask() : 0)});
}

// Linux runs SEV whenever it frees a spinlock, so for speed SEV synchronises only if a core is waiting.
void signal_event(Decoder& decoder, const Fields& /*fields*/) {
    decoder.instruction().stateful = true;
    decoder.block.emit<run_send_event>();
}

}  // namespace pmusim::arm32::privileged
