#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"
#include "cores/isa/arm32/privileged/arm32_privileged.hpp"

/// The decode functions of the privileged instructions. A block does not depend on the mode that it was
/// decoded in, so ops check the mode as they run.
namespace pmusim::arm32::system {

using integer::Decoder;

inline Arm32Privileged& system_of(const Cpu& cpu) {
    return static_cast<Arm32Privileged&>(*cpu.system);
}

inline void undefined_unless(const Op& op, bool allowed) {
    if (!allowed) [[unlikely]] {
        throw Fault{&op, {.kind = TrapKind::undefined_instruction}};
    }
}

/// Hands the word to the row that user mode has for it.
void as_in_user_mode(Decoder& decoder, const Fields& fields);

// status.cpp

/// Makes the instruction undefined in user mode.
void require_privilege(Decoder& decoder);
/// Notes that the instruction uses state that its description leaves out.
void mark_as_system(Instruction& instruction);
/// Ends the instruction, and leaves the rest to the Arm32Privileged.
void emit_operation(Decoder& decoder, Operation operation);

/// R selects the SPSR.
void read_psr(Decoder& decoder, const Fields& fields);
/// From n or x. K selects the bytes.
void write_psr(Decoder& decoder, const Fields& fields);
/// CPS. If E, or without it, the masks X are set to D. If M, the mode becomes m.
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

// transfers.cpp

/// SUBS PC, LR and its like. O is ARM's opcode; Thumb has only the subtraction from LR.
void return_by_arithmetic(Decoder& decoder, const Fields& fields);
// The rest have the letters of LDM. Without P, the base moves before each word if it goes down.
void return_by_load(Decoder& decoder, const Fields& fields);
void load_user_registers(Decoder& decoder, const Fields& fields);
void store_user_registers(Decoder& decoder, const Fields& fields);
/// SRS, to the stack of mode m.
void store_return_state(Decoder& decoder, const Fields& fields);
/// RFE
void load_return_state(Decoder& decoder, const Fields& fields);

/// LDRT and its like, at n plus i. L is set for a load.
void decode_unprivileged(Decoder& decoder, const Fields& fields, u8 size);

template <u8 Size>
void unprivileged(Decoder& decoder, const Fields& fields) {
    decode_unprivileged(decoder, fields, Size);
}

/// SWP, which SCTLR.SW can make undefined.
void checked_swap(Decoder& decoder, const Fields& fields);

// coprocessors.cpp. The register is named as for read_cp15().

void read_coprocessor(Decoder& decoder, const Fields& fields);
void write_coprocessor(Decoder& decoder, const Fields& fields);
// These are undefined while CPACR or FPEXC forbids them.
void checked_vfp(Decoder& decoder, const Fields& fields);
void checked_simd(Decoder& decoder, const Fields& fields);

// maintenance.cpp

/// Decodes the operation on caches or TLBs that an MCR of `value` names. False if there is none.
bool decode_maintenance(Decoder& decoder, SystemRegister id, Slot value);

}  // namespace pmusim::arm32::system
