#pragma once

#include "base/system_registers.hpp"
#include "cores/instruction/instruction_set.hpp"
#include "cores/instruction/trap.hpp"

namespace pmusim {

/// A Walk is the result of the MMU's table walk for one access.
struct Walk {
    /// The mapped page need not be RAM. If there is no mapping, the access faults.
    std::optional<Mapping> mapping;
    /// This gives the reason for a fault, as the architecture's fault status register would.
    u32 fault_status = 0;
};

/// An Abort is a load, store or fetch that did not happen. The PC is that of its instruction.
struct Abort {
    Access access = Access::read;
    u64 address = 0;
    /// This comes from the walk. It is empty if the address was translated but no device answered there.
    std::optional<u32> fault_status;
};

/// A PrivilegedArchitecture is the privileged side of an instruction set: its modes, exceptions, system
/// registers and MMU. Each core has its own. After anything that changes the level or the translation, it
/// calls PrivilegedServices::set_context().
class PrivilegedArchitecture : public SystemRegisters {
public:
    /// Returns an instruction set that decodes the privileged instructions too. Their ops reach this object
    /// through the Cpu.
    virtual const InstructionSet& instruction_set() const = 0;
    /// Puts the core at its highest level, with the MMU off and interrupts masked.
    virtual void reset(u64 entry) = 0;
    /// Walks the translation tables, with no side effect.
    virtual Walk walk(u64 address, Access access, Level level) const = 0;

    /// Handles any trap but a page fault. It is given an interrupt only if that is pending and not masked.
    virtual void take(const Trap& trap) = 0;
    virtual void take(const Abort& abort) = 0;
};

}  // namespace pmusim
