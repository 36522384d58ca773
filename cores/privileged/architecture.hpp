#pragma once

#include "base/system_registers.hpp"
#include "cores/instruction/instruction_set.hpp"
#include "cores/instruction/trap.hpp"

namespace pmusim {

/// What the MMU makes of one access.
struct Walk {
    /// The page need not be RAM. Without one, the access faults.
    std::optional<Mapping> mapping;
    /// Why it does, as the architecture's fault status register would say.
    u32 fault_status = 0;
};

/// A load, store or fetch that did not happen. The PC is that of its instruction.
struct Abort {
    Access access = Access::read;
    u64 address = 0;
    /// From the walk. Without one, the address was translated but nothing answered there.
    std::optional<u32> fault_status;
};

/// The privileged side of an instruction set: its modes, exceptions, system registers and MMU. Each core has
/// its own. After anything that changes the level or the translation, it calls
/// PrivilegedServices::set_context().
class PrivilegedArchitecture : public SystemRegisters {
public:
    /// It decodes the privileged instructions too. Their ops reach this object as `Cpu::system`.
    virtual const InstructionSet& instruction_set() const = 0;
    /// Puts the core at its highest level, with the MMU off and interrupts masked.
    virtual void reset(u64 entry) = 0;
    /// Has no side effect.
    virtual Walk walk(u64 address, Access access, Level level) const = 0;

    /// Any trap but a page fault. An interrupt is pending and not masked.
    virtual void take(const Trap& trap) = 0;
    virtual void take(const Abort& abort) = 0;
};

}  // namespace pmusim
