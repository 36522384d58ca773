#pragma once

#include "base/translation.hpp"

namespace pmusim {

enum class TrapKind : u8 {
    // These come after an instruction has completed, and the PC is that of the next one.
    interrupt,
    system_call,
    system_operation,    // a privileged instruction that its PrivilegedArchitecture finishes, such as a WFI
    emulated_float,      // the core has no FPU: the result is right, and the kernel owes the time
    emulated_unaligned,  // likewise for an access that the core cannot make
    // These come instead of an instruction, which has had no effect, and the PC is its own.
    page_fault,
    alignment_fault,
    undefined_instruction,  // the core would refuse it too
    missing_instruction,    // the core would run it, but pmusim cannot
    breakpoint,
    arithmetic,  // a trap on overflow, or an enabled floating-point exception
};

/// Why a core leaves the code that it was running.
struct Trap {
    TrapKind kind = TrapKind::interrupt;
    Access access = Access::read;
    /// The address of a fault, the code in a breakpoint instruction, or what a PrivilegedArchitecture likes.
    u64 detail = 0;
    /// The access was made with the rights of user mode, whatever the level.
    bool is_unprivileged = false;
};

}  // namespace pmusim
