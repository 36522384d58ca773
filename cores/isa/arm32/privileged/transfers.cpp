// This file implements exception returns, and the loads and stores that use another mode's registers or
// permissions.

#include "cores/isa/arm32/integer/data_processing.hpp"
#include "cores/isa/arm32/integer/load_store_multiple.hpp"
#include "cores/isa/arm32/privileged/instructions.hpp"

namespace pmusim::arm32::privileged {
namespace {

using namespace integer;

constexpr unsigned word_size = 4;
/// This register list stands for the two words of SRS and RFE: the return address, and then the status.
constexpr u64 return_state_words = 0b11;

using Words = std::array<u32, pc + 1>;

Words load_words(Cpu& cpu, const Op& op, u32 address) {
    DataPort::require_alignment(op, address, word_size, Access::read);
    Words words{};
    cpu.memory.load_bytes(op, address, std::as_writable_bytes(std::span(words).first(op.a)), word_size);
    return words;
}

void store_words(Cpu& cpu, const Op& op, u32 address, const Words& words) {
    DataPort::require_alignment(op, address, word_size, Access::write);
    cpu.memory.store_bytes(op, address, std::as_bytes(std::span(words).first(op.a)), word_size);
}

void run_require_spsr(Cpu& cpu, const Op& op) {
    undefined_unless(op, has_spsr(mode_of(cpu)));
}

void run_fetch_spsr(Cpu& cpu, const Op& /*op*/) {
    cpu[scratch::operand] = spsr(cpu);
}

// For these three, `imm` is the list of registers.

void run_load_for_return(Cpu& cpu, const Op& op) {
    const Words words = load_words(cpu, op, lowest_address(cpu, op));
    write_back(cpu, op);
    const u32* word = words.data();
    for_each_bit(op.imm, [&](unsigned number) { cpu[number == pc ? scratch::target : number] = *word++; });
}

void run_load_user_registers(Cpu& cpu, const Op& op) {
    const Words words = load_words(cpu, op, lowest_address(cpu, op));
    const u32* word = words.data();
    for_each_bit(op.imm, [&](unsigned number) { banked_register(cpu, Mode::user, number) = *word++; });
}

void run_store_user_registers(Cpu& cpu, const Op& op) {
    Words words{};
    u32* word = words.data();
    for_each_bit(op.imm, [&](unsigned number) {
        *word++ = number == pc ? cpu[scratch::pc_value] : banked_register(cpu, Mode::user, number);
    });
    store_words(cpu, op, lowest_address(cpu, op), words);
}

// SRS uses the stack pointer of the mode in `imm`. The op copies it to scratch::operand and back.

void run_store_return_state(Cpu& cpu, const Op& op) {
    u64& stack_pointer = banked_register(cpu, static_cast<Mode>(op.imm), sp);
    cpu[op.n] = stack_pointer;
    store_words(cpu, op, lowest_address(cpu, op), {word_in(cpu, lr), static_cast<u32>(spsr(cpu))});
    write_back(cpu, op);
    stack_pointer = cpu[op.n];
}

void run_load_return_state(Cpu& cpu, const Op& op) {
    const Words words = load_words(cpu, op, lowest_address(cpu, op));
    write_back(cpu, op);
    cpu[scratch::target] = words[0];
    cpu[scratch::operand] = words[1];
}

/// `option` is the size of the access.
template <Access Kind>
void run_require_unprivileged(Cpu& cpu, const Op& op) {
    cpu.memory.require_unprivileged(op, static_cast<u32>(cpu[op.n] + op.imm), op.option, Kind);
}

void run_require_swap(Cpu& cpu, const Op& op) {
    const Arm32Privileged& architecture = architecture_of(cpu);
    undefined_unless(
        op, !is_multiprocessor(architecture.identity()) || SCTLR_SW.of(architecture.controls().sctlr) != 0);
}

Operands prepare(Decoder& decoder, const Fields& fields, u32 base, u64 list, MemoryUse::Kind kind) {
    const bool increments = fields.flag('U');
    const bool before = fields.has('P') ? fields.flag('P') : !increments;
    Operands operands = prepare_multiple(decoder, {base, list, increments, before, fields.flag('W')}, kind);
    operands.imm = list;
    decoder.instruction().affine = {};
    decoder.instruction().stateful = true;
    return operands;
}

SlotSet slots_in(u64 list) {
    SlotSet slots;
    for_each_bit(list & ~bit(pc), [&](unsigned number) { slots.add(number); });
    return slots;
}

void emit_return_with_spsr(Decoder& decoder) {
    decoder.block.emit<run_fetch_spsr>();
    emit_operation(decoder, Operation::exception_return);
}

}  // namespace

void return_by_arithmetic(Decoder& decoder, const Fields& fields) {
    using enum Alu;
    // The comparisons have no result to return to.
    constexpr std::array<std::optional<Alu>, 16> opcodes = {
        and_,         eor,          sub,          rsb,          add, adc, sbc, rsc,
        std::nullopt, std::nullopt, std::nullopt, std::nullopt, orr, mov, bic, mvn};
    const std::optional<Alu> operation = decoder.is_thumb() ? sub : opcodes[fields['O']];
    refuse_if(!operation);
    decoder.block.emit<run_require_spsr>();
    decode_alu_into_target(decoder, fields, *operation, decoder.is_thumb() ? lr : fields['n']);
    emit_return_with_spsr(decoder);
}

void return_by_load(Decoder& decoder, const Fields& fields) {
    const u64 list = fields['r'] | bit(pc);
    refuse_if(fields.flag('W') && test_bit(list, fields['n']));
    const Operands operands = prepare(decoder, fields, fields['n'], list, MemoryUse::Kind::load);
    decoder.instruction().destinations |= slots_in(list);
    decoder.block.emit<run_require_spsr>();
    decoder.block.emit<run_load_for_return>(operands);
    emit_return_with_spsr(decoder);
}

void load_user_registers(Decoder& decoder, const Fields& fields) {
    const Operands operands = prepare(decoder, fields, fields['n'], fields['r'], MemoryUse::Kind::load);
    decoder.instruction().destinations |= slots_in(fields['r']);
    decoder.block.emit<run_require_spsr>();
    decoder.block.emit<run_load_user_registers>(operands);
}

void store_user_registers(Decoder& decoder, const Fields& fields) {
    const Operands operands = prepare(decoder, fields, fields['n'], fields['r'], MemoryUse::Kind::store);
    decoder.instruction().sources |= slots_in(fields['r']);
    decoder.block.emit<run_require_spsr>();
    if (test_bit(fields['r'], pc)) {
        decoder.source_or_pc(pc);
    }
    decoder.block.emit<run_store_user_registers>(operands);
}

void store_return_state(Decoder& decoder, const Fields& fields) {
    refuse_if(!exists(mode_in(fields['m'])));
    Operands operands = prepare(decoder, fields, sp, return_state_words, MemoryUse::Kind::store);
    operands.n = scratch::operand;
    operands.d = fields.flag('W') ? scratch::operand : scratch::discard;
    operands.imm = fields['m'];
    decoder.source(lr);
    decoder.block.emit<run_require_spsr>();
    decoder.block.emit<run_store_return_state>(operands);
}

void load_return_state(Decoder& decoder, const Fields& fields) {
    const Operands operands =
        prepare(decoder, fields, fields['n'], return_state_words, MemoryUse::Kind::load);
    require_privilege(decoder);
    decoder.block.emit<run_load_return_state>(operands);
    emit_operation(decoder, Operation::exception_return);
}

// The privileged modes may make any access that user mode may. So once user mode's permission has been
// checked, the access is an ordinary one.
void decode_unprivileged(Decoder& decoder, const Fields& fields, u8 size) {
    const Operands operands{.n = decoder.source(fields['n']), .option = size, .imm = fields['i']};
    if (fields.flag('L')) {
        decoder.block.emit<run_require_unprivileged<Access::read>>(operands);
    } else {
        decoder.block.emit<run_require_unprivileged<Access::write>>(operands);
    }
    as_in_user_mode(decoder, fields);
}

void checked_swap(Decoder& decoder, const Fields& fields) {
    decoder.block.emit<run_require_swap>();
    as_in_user_mode(decoder, fields);
}

}  // namespace pmusim::arm32::privileged
