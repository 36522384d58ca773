#pragma once

#include "base/translation.hpp"

namespace pmusim {

enum class TrapKind : u8 {
    // These come after an instruction has completed, and the PC is that of the next one.
    interrupt,
    system_call,
    /// The PrivilegedArchitecture must finish a privileged instruction, such as a WFI.
    privileged_operation,
    /// The core has no FPU. The result has been computed, and the kernel must be charged for emulating it.
    emulated_float,
    /// The core cannot make this unaligned access. It has been made, and the kernel must be charged for it.
    emulated_unaligned,

    // These come instead of an instruction, which has had no effect, and the PC is its own.
    page_fault,
    alignment_fault,
    /// The real core would refuse the instruction too.
    undefined_instruction,
    /// The real core would run the instruction, but pmusim cannot.
    missing_instruction,
    breakpoint,
    /// This is a trap on integer overflow, or an enabled floating-point exception.
    arithmetic,
};

/// A Trap says why a core leaves the code that it was running.
struct Trap {
    TrapKind kind = TrapKind::interrupt;
    Access access = Access::read;
    /// This is the address of a fault, the code in a breakpoint instruction, or a value that the
    /// PrivilegedArchitecture defines.
    u64 detail = 0;
    /// The access was made with the rights of user mode, whatever the level.
    bool is_unprivileged = false;
};

}  // namespace pmusim
