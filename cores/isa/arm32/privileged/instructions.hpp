#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"
#include "cores/isa/arm32/privileged/arm32_privileged.hpp"

/// These functions decode the privileged instructions. A decoded block is shared by all processor modes, so
/// the ops check the mode when they run.
namespace pmusim::arm32::privileged {

using integer::Decoder;

inline Arm32Privileged& architecture_of(const Cpu& cpu) {
    return static_cast<Arm32Privileged&>(*cpu.privileged);
}

inline void undefined_unless(const Op& op, bool allowed) {
    if (!allowed) [[unlikely]] {
        throw Fault{&op, {.kind = TrapKind::undefined_instruction}};
    }
}

/// Decodes the word by the row that user mode has for it.
void as_in_user_mode(Decoder& decoder, const Fields& fields);

// These functions are defined in status.cpp.

/// Makes the instruction undefined in user mode.
void require_privilege(Decoder& decoder);
/// Declares a system instruction that uses state outside its description, but that need not synchronise.
void mark_as_system_instruction(Instruction& instruction);
/// Ends the instruction, and leaves the rest to the Arm32Privileged.
void emit_operation(Decoder& decoder, Operation operation);

/// Decodes MRS. R selects the SPSR.
void read_psr(Decoder& decoder, const Fields& fields);
/// Decodes MSR from n or x. K selects the bytes to write, and R selects the SPSR.
void write_psr(Decoder& decoder, const Fields& fields);
/// Decodes CPS. If E is set or absent, the masks that X selects are set to D. If M is set, the mode becomes
/// m.
void change_state(Decoder& decoder, const Fields& fields);
void signal_event(Decoder& decoder, const Fields& fields);

template <Operation Which>
void hint(Decoder& decoder, const Fields& /*fields*/) {
    emit_operation(decoder, Which);
}

template <Operation Which>
void firmware_call(Decoder& decoder, const Fields& /*fields*/) {
    require_privilege(decoder);
    emit_operation(decoder, Which);
}

// These functions are defined in transfers.cpp.

/// Decodes SUBS PC, LR and the related instructions. O is ARM's opcode; Thumb has only the subtraction from
/// LR.
void return_by_arithmetic(Decoder& decoder, const Fields& fields);
// The next five use the letters of LDM. If the pattern has no P, it is decrement-before or increment-after.
void return_by_load(Decoder& decoder, const Fields& fields);
void load_user_registers(Decoder& decoder, const Fields& fields);
void store_user_registers(Decoder& decoder, const Fields& fields);
/// Decodes SRS, which stores to the stack of mode m.
void store_return_state(Decoder& decoder, const Fields& fields);
/// Decodes RFE.
void load_return_state(Decoder& decoder, const Fields& fields);

/// Decodes LDRT, STRT and their narrower forms, whose address is n plus i. L is set for a load.
void decode_unprivileged(Decoder& decoder, const Fields& fields, u8 size);

template <u8 Size>
void unprivileged(Decoder& decoder, const Fields& fields) {
    decode_unprivileged(decoder, fields, Size);
}

/// Decodes SWP, which SCTLR.SW can make undefined.
void checked_swap(Decoder& decoder, const Fields& fields);

// These functions are defined in coprocessors.cpp. The letters that name the register are those of
// read_cp15().

void read_coprocessor(Decoder& decoder, const Fields& fields);
void write_coprocessor(Decoder& decoder, const Fields& fields);
// These decode as in user mode, but the instruction is undefined while CPACR or FPEXC forbids it.
void checked_vfp(Decoder& decoder, const Fields& fields);
void checked_simd(Decoder& decoder, const Fields& fields);

// This function is defined in maintenance.cpp.

/// Decodes an MCR of `value` to `id` as a cache, TLB or address translation operation. Returns false if `id`
/// names none.
bool decode_maintenance(Decoder& decoder, SystemRegister id, Slot value);

}  // namespace pmusim::arm32::privileged
