#pragma once

// These ops serve MRC and MCR on AArch32, and MRS and MSR on AArch64, for a register that is not in a slot.
// Their instruction must synchronise.

#include <optional>

#include "cores/isa/cpu.hpp"

namespace pmusim::arm {

/// These are the fields of the ops' `imm`.
namespace register_access {
/// This field holds the SystemRegister.
inline constexpr Field id{31, 0};
/// This field becomes the detail of the trap if the access is refused.
inline constexpr Field syndrome{63, 32};
}  // namespace register_access

inline SystemRegister accessed_register(const Op& op) {
    return static_cast<SystemRegister>(register_access::id.of(op.imm));
}

[[noreturn]] inline void refuse_register_access(const Op& op) {
    throw Fault{&op,
                {.kind = TrapKind::undefined_instruction, .detail = register_access::syndrome.of(op.imm)}};
}

/// `Word` is the type of a general-purpose register.
template <typename Word>
void run_read_system_register(Cpu& cpu, const Op& op) {
    const std::optional<u64> value = cpu.system_registers.read_register(accessed_register(op), cpu.level);
    if (!value) {
        refuse_register_access(op);
    }
    cpu[op.d] = static_cast<Word>(*value);
}

inline void run_write_system_register(Cpu& cpu, const Op& op) {
    if (!cpu.system_registers.write_register(accessed_register(op), cpu[op.n], cpu.level)) {
        refuse_register_access(op);
    }
}

}  // namespace pmusim::arm
