// This file implements the privileged instructions, and those that behave differently under a real kernel.

#include "cores/isa/arm64/privileged/instructions.hpp"

#include "cores/isa/arm/cache_registers.hpp"
#include "cores/isa/arm/register_access.hpp"
#include "cores/isa/arm64/decoder.hpp"
#include "cores/isa/arm64/privileged/arm64_privileged.hpp"
#include "cores/isa/arm64/privileged/fields.hpp"
#include "cores/isa/arm64/system.hpp"

namespace pmusim::arm64 {
namespace {

/// Bit 4 of DCZID_EL0 says that DC ZVA is prohibited. The rest is the size of its block.
constexpr u64 dczid_if_prohibited = 0x14;

Arm64Privileged& architecture_of(Cpu& cpu) {
    return static_cast<Arm64Privileged&>(*cpu.privileged);
}

void run_trap_afterwards(Cpu& cpu, const Op& op) {
    cpu.trap_afterwards(op, static_cast<TrapKind>(op.option), op.imm);
}

void run_send_event(Cpu& cpu, const Op& op) {
    architecture_of(cpu).services().send_event(static_cast<Reach>(op.option));
}

void run_set_masks(Cpu& cpu, const Op& op) {
    cpu[slot::exception_masks] |= op.imm;
}

/// Sets the exception masks to n ANDed with `imm`.
void run_write_masks(Cpu& cpu, const Op& op) {
    cpu.write_exception_masks(op, cpu[op.n] & op.imm);
}

// In these two, `option` is the Register.

void run_read_stored_register(Cpu& cpu, const Op& op) {
    cpu[op.d] = architecture_of(cpu).value_of(static_cast<Register>(op.option));
}

void run_write_stored_register(Cpu& cpu, const Op& op) {
    architecture_of(cpu).store(static_cast<Register>(op.option), cpu[op.n]);
}

template <CacheOperation Operation, bool ToUnification>
void run_maintain_line(Cpu& cpu, const Op& op) {
    const Access needed = Operation == CacheOperation::invalidate ? Access::write : Access::read;
    cpu.memory.maintain(op, untagged(cpu[op.n]), needed, Operation, ToUnification);
}

template <CacheOperation Operation>
void run_maintain_set_and_way(Cpu& cpu, const Op& op) {
    Arm64Privileged& architecture = architecture_of(cpu);
    arm::maintain_by_set_and_way(architecture.services(), architecture.identity(), cpu[op.n], Operation);
}

template <Reach Extent>
void run_invalidate_instructions(Cpu& cpu, const Op& /*op*/) {
    architecture_of(cpu).services().invalidate_instruction_caches(std::nullopt, Extent);
}

void run_invalidate_instruction_line(Cpu& cpu, const Op& op) {
    const u64 address = untagged(cpu[op.n]);
    const std::optional<Mapping> mapping = cpu.privileged->walk(address, Access::read, cpu.level).mapping;
    if (!mapping) {
        throw Fault{&op, {TrapKind::page_fault, Access::read, address}};
    }
    architecture_of(cpu).services().invalidate_instruction_caches(
        mapping->physical_page + offset_in_page(address), Reach::all_cores);
}

template <bool ByAddress, bool ByAddressSpace, Reach Extent>
void run_invalidate_tlbs(Cpu& cpu, const Op& op) {
    Arm64Privileged& architecture = architecture_of(cpu);
    TlbScope scope;
    if (ByAddress) {
        scope.address = untagged(cpu[op.n] << page_shift);
    }
    if (ByAddressSpace) {
        scope.address_space_id = architecture.mmu().fit_address_space_id(ttbr::asid.of(cpu[op.n]));
    }
    architecture.services().invalidate_tlbs(scope, Extent);
}

template <Level Rights, Access Direction>
void run_translate(Cpu& cpu, const Op& op) {
    Arm64Privileged& architecture = architecture_of(cpu);
    architecture.store(PAR_EL1, architecture.mmu().par_of(untagged(cpu[op.n]), Direction, Rights));
}

bool has(Decoder& decoder, u32 mode_bit) {
    return (decoder.instruction().location.mode & mode_bit) != 0;
}

constexpr Pattern any_system_instruction = "1101010100 L oo ppp NNNN MMMM qqq ttttt";

u64 syndrome_of_access(u32 word) {
    const Fields fields{any_system_instruction, word};
    return esr::ec.with(esr::system_access) | esr::op0.with(fields['o']) | esr::op1.with(fields['p']) |
           esr::crn.with(fields['N']) | esr::crm.with(fields['M']) | esr::op2.with(fields['q']) |
           esr::rt.with(fields['t']) | esr::is_read.with(fields['L']);
}

void trap_access(Decoder& decoder, const Fields& fields) {
    decoder.block.fault(TrapKind::undefined_instruction, syndrome_of_access(fields.word));
}

void trap_float(Decoder& decoder, const Fields& /*fields*/) {
    decoder.block.fault(TrapKind::undefined_instruction,
                        esr::ec.with(esr::float_access) | esr::unconditional);
}

void prohibit_zeroing(Decoder& decoder, const Fields& fields) {
    decoder.emit_constant(decoder.destination(fields['t']), dczid_if_prohibited);
}

void emit_trap(Decoder& decoder, TrapKind kind, u64 detail) {
    decoder.synchronises();
    decoder.block.emit<run_trap_afterwards>({.option = static_cast<u8>(kind), .imm = detail});
}

void supervisor_call(Decoder& decoder, const Fields& fields) {
    emit_trap(decoder, TrapKind::system_call, fields['i']);
}

template <Operation Deferred>
void defer(Decoder& decoder, const Fields& /*fields*/) {
    emit_trap(decoder, TrapKind::privileged_operation, static_cast<u64>(Deferred));
}

template <Reach Extent>
void send_event(Decoder& decoder, const Fields& /*fields*/) {
    decoder.synchronises();
    decoder.block.emit<run_send_event>({.option = static_cast<u8>(Extent)});
}

/// Decodes an operation on register t that must synchronise.
template <auto Semantics>
void synchronising(Decoder& decoder, const Fields& fields) {
    decoder.synchronises();
    decoder.block.emit<Semantics>({.n = decoder.source(fields['t'])});
}

template <auto Semantics>
void maintain(Decoder& decoder, const Fields& fields) {
    decoder.instruction().work = Work::barrier;
    decoder.instruction().stateful = true;
    decoder.block.emit<Semantics>({.n = decoder.source(fields['t'])});
}

template <bool ByAddress, bool ByAddressSpace>
void invalidate_tlbs(Decoder& decoder, const Fields& fields) {
    if (fields.flag('U')) {
        synchronising<run_invalidate_tlbs<ByAddress, ByAddressSpace, Reach::this_core>>(decoder, fields);
    } else {
        synchronising<run_invalidate_tlbs<ByAddress, ByAddressSpace, Reach::all_cores>>(decoder, fields);
    }
}

void set_masks(Decoder& decoder, const Fields& fields) {
    decoder.writes(decoder.reads(slot::exception_masks));
    decoder.block.emit<run_set_masks>({.imm = pstate::daif.with(fields['i'])});
}

void emit_write_masks(Decoder& decoder, Slot source, u64 kept) {
    decoder.instruction().stateful = true;
    decoder.writes(slot::exception_masks);
    decoder.block.emit<run_write_masks>({.n = source, .imm = kept});
}

void clear_masks(Decoder& decoder, const Fields& fields) {
    emit_write_masks(decoder, decoder.reads(slot::exception_masks), ~pstate::daif.with(fields['i']));
}

void move_masks(Decoder& decoder, const Fields& fields) {
    if (fields.flag('L')) {
        decoder.emit_copy(decoder.destination(fields['t']), decoder.reads(slot::exception_masks));
    } else {
        emit_write_masks(decoder, decoder.source(fields['t']), pstate::daif.mask());
    }
}

void select_stack(Decoder& decoder, const Fields& fields) {
    decoder.synchronises();
    decoder.emit_constant(scratch::operand, fields['i']);
    decoder.block.emit<arm::run_write_system_register>(
        {.n = scratch::operand, .imm = static_cast<u64>(register_rows[SPSel].id)});
}

/// Decodes an access to a register of `register_rows`. Returns false, and emits nothing, if the access must
/// synchronise.
bool move_stored_register(Decoder& decoder, const Fields& fields, Register name) {
    const bool reads = fields.flag('L');
    const bool is_open_to_el0 = reads && name == TPIDRRO_EL0;
    refuse_if(!has(decoder, mode::el1) && !is_open_to_el0);
    refuse_if(name == SP_EL0 && !has(decoder, mode::uses_sp_el1));
    if (!reads && register_rows[name].kind != RegisterKind::plain) {
        return false;
    }
    decoder.instruction().stateful = true;
    if (reads) {
        decoder.block.emit<run_read_stored_register>({.d = decoder.destination(fields['t']), .option = name});
        return true;
    }
    if (name == CONTEXTIDR_EL1) {
        decoder.instruction().event = Event::context_id_writes;
    }
    decoder.block.emit<run_write_stored_register>({.n = decoder.source(fields['t']), .option = name});
    return true;
}

SystemRegister id_of(u32 word) {
    const Fields fields{any_system_instruction, word};
    return aarch64_register(fields['o'], fields['p'], fields['N'], fields['M'], fields['q']);
}

void move_register(Decoder& decoder, const Fields& fields) {
    const SystemRegister id = id_of(fields.word);
    const std::optional<Register> name = find_register(id);
    if (!name || !move_stored_register(decoder, fields, *name)) {
        decode_register_access(decoder, fields, id, esr::ec.with(esr::unknown));
    }
}

/// An access from EL0 to a PMU or timer register that EL1 has not enabled is trapped with a syndrome, instead
/// of being undefined.
void move_guarded_register(Decoder& decoder, const Fields& fields) {
    decode_register_access(
        decoder, fields, id_of(fields.word),
        has(decoder, mode::el1) ? esr::ec.with(esr::unknown) : syndrome_of_access(fields.word));
}

/// Decodes an access to a debug or ID register. One that has no row reads as zero and ignores writes.
void move_or_read_zero(Decoder& decoder, const Fields& fields) {
    if (find_register(id_of(fields.word))) {
        move_register(decoder, fields);
    } else if (fields.flag('L')) {
        decoder.emit_constant(decoder.destination(fields['t']), 0);
    }
}

/// A modal row applies only while one bit of Location::mode is set, or only while it is clear.
struct ModalRow : Row {
    u32 mode_bit = 0;
    bool is_set = false;
};

constexpr ModalRow always(const Row& row) {
    return {row};
}

constexpr ModalRow at_el1(const Row& row) {
    return {row, mode::el1, true};
}

constexpr ModalRow without(u32 mode_bit, const Row& row) {
    return {row, mode_bit, false};
}

/// A row with this decode function leaves the instruction to the tables of user mode.
constexpr auto as_in_user_mode = nullptr;

using enum CacheOperation;

// clang-format off
constexpr ModalRow rows[] = {
    without(mode::has_float, {"float, simd",  "---- 11-- ---- ---- ---- ---- ---- ----", trap_float}),
    without(mode::has_float, {"fpcr, fpsr",   "1101010100 - 11 011 0100 0100 00- -----", trap_float}),
    without(sctlr::uma,      {"daifset, clr", "1101010100 0 00 011 0100 ---- 11- 11111", trap_access}),
    without(sctlr::uma,      {"daif",         "1101010100 - 11 011 0100 0010 001 -----", trap_access}),
    without(sctlr::uct,      {"ctr_el0",      "1101010100 1 11 011 0000 0000 001 -----", trap_access}),
    without(sctlr::dze,      {"dczid_el0",    "1101010100 1 11 011 0000 0000 111 ttttt", prohibit_zeroing}),
    without(sctlr::dze,      {"dc zva",       "1101010100 0 01 011 0111 0100 001 -----", trap_access}),
    without(sctlr::uci,      {"ic ivau",      "1101010100 0 01 011 0111 0101 001 -----", trap_access}),
    without(sctlr::uci,      {"dc cvac, cvau", "1101010100 0 01 011 0111 101- 001 -----", trap_access}),
    without(sctlr::uci,      {"dc civac",     "1101010100 0 01 011 0111 1110 001 -----", trap_access}),

    always({"svc",          "11010100 000 iiiiiiiiiiiiiiii 000 01",    supervisor_call}),
    at_el1({"hvc",          "11010100 000 ---------------- 000 10",    defer<Operation::hvc>}),
    at_el1({"smc",          "11010100 000 ---------------- 000 11",    defer<Operation::smc>}),
    at_el1({"eret",         "1101011 0100 11111 000000 11111 00000",   defer<Operation::eret>}),
    always({"wfe",          "1101010100 0 00 011 0010 0000 010 11111", defer<Operation::wfe>}),
    always({"wfi",          "1101010100 0 00 011 0010 0000 011 11111", defer<Operation::wfi>}),
    always({"sev",          "1101010100 0 00 011 0010 0000 100 11111", send_event<Reach::all_cores>}),
    always({"sevl",         "1101010100 0 00 011 0010 0000 101 11111", send_event<Reach::this_core>}),
    at_el1({"spsel",        "1101010100 0 00 000 0100 ---i 101 11111", select_stack}),
    always({"daifset",      "1101010100 0 00 011 0100 iiii 110 11111", set_masks}),
    always({"daifclr",      "1101010100 0 00 011 0100 iiii 111 11111", clear_masks}),
    always({"daif",         "1101010100 L 11 011 0100 0010 001 ttttt", move_masks}),

    at_el1({"ic ialluis",   "1101010100 0 01 000 0111 0001 000 ttttt", synchronising<run_invalidate_instructions<Reach::all_cores>>}),
    at_el1({"ic iallu",     "1101010100 0 01 000 0111 0101 000 ttttt", synchronising<run_invalidate_instructions<Reach::this_core>>}),
    always({"ic ivau",      "1101010100 0 01 011 0111 0101 001 ttttt", synchronising<run_invalidate_instruction_line>}),
    at_el1({"dc ivac",      "1101010100 0 01 000 0111 0110 001 ttttt", maintain<run_maintain_line<invalidate, false>>}),
    always({"dc cvac",      "1101010100 0 01 011 0111 1010 001 ttttt", maintain<run_maintain_line<clean, false>>}),
    always({"dc cvau",      "1101010100 0 01 011 0111 1011 001 ttttt", maintain<run_maintain_line<clean, true>>}),
    always({"dc civac",     "1101010100 0 01 011 0111 1110 001 ttttt", maintain<run_maintain_line<clean_and_invalidate, false>>}),
    at_el1({"dc isw",       "1101010100 0 01 000 0111 0110 010 ttttt", maintain<run_maintain_set_and_way<invalidate>>}),
    at_el1({"dc csw",       "1101010100 0 01 000 0111 1010 010 ttttt", maintain<run_maintain_set_and_way<clean>>}),
    at_el1({"dc cisw",      "1101010100 0 01 000 0111 1110 010 ttttt", maintain<run_maintain_set_and_way<clean_and_invalidate>>}),
    at_el1({"at s1e1r",     "1101010100 0 01 000 0111 1000 000 ttttt", maintain<run_translate<Level::kernel, Access::read>>}),
    at_el1({"at s1e1w",     "1101010100 0 01 000 0111 1000 001 ttttt", maintain<run_translate<Level::kernel, Access::write>>}),
    at_el1({"at s1e0r",     "1101010100 0 01 000 0111 1000 010 ttttt", maintain<run_translate<Level::user, Access::read>>}),
    at_el1({"at s1e0w",     "1101010100 0 01 000 0111 1000 011 ttttt", maintain<run_translate<Level::user, Access::write>>}),
    // U is clear in the forms for the inner shareable domain.
    at_el1({"tlbi vmalle1", "1101010100 0 01 000 1000 0U11 000 ttttt", invalidate_tlbs<false, false>}),
    at_el1({"tlbi aside1",  "1101010100 0 01 000 1000 0U11 010 ttttt", invalidate_tlbs<false, true>}),
    at_el1({"tlbi vae1",    "1101010100 0 01 000 1000 0U11 -01 ttttt", invalidate_tlbs<true, true>}),
    at_el1({"tlbi vaae1",   "1101010100 0 01 000 1000 0U11 -11 ttttt", invalidate_tlbs<true, false>}),

    always({"ctr, dczid",   "1101010100 1 11 011 0000 0000 --1 -----", as_in_user_mode}),
    always({"nzcv",         "1101010100 - 11 011 0100 0010 000 -----", as_in_user_mode}),
    always({"fpcr, fpsr",   "1101010100 - 11 011 0100 0100 00- -----", as_in_user_mode}),
    always({"tpidr_el0",    "1101010100 - 11 011 1101 0000 010 -----", as_in_user_mode}),
    always({"pmu",          "1101010100 L 11 011 1001 ---- --- ttttt", move_guarded_register}),
    always({"timer, pmu",   "1101010100 L 11 011 1110 ---- --- ttttt", move_guarded_register}),
    at_el1({"debug",        "1101010100 L 10 --- ---- ---- --- ttttt", move_or_read_zero}),
    always({"id (write)",   "1101010100 0 11 000 0000 0--- --- -----", undefined}),
    at_el1({"id",           "1101010100 L 11 000 0000 0--- --- ttttt", move_or_read_zero}),
    always({"mrs, msr",     "1101010100 L 1- --- ---- ---- --- ttttt", move_register}),
};
// clang-format on

}  // namespace

const Row& PrivilegedInstructions::look_up(u32 word, u32 decode_mode) const {
    const auto* const row = std::ranges::find_if(rows, [&](const ModalRow& candidate) {
        return candidate.pattern.matches(word) &&
               ((decode_mode & candidate.mode_bit) != 0) == candidate.is_set;
    });
    return row != std::end(rows) && row->decode != as_in_user_mode ? *row : Arm64::look_up(word, decode_mode);
}

}  // namespace pmusim::arm64
