#pragma once

#include <optional>

#include "base/system_registers.hpp"
#include "cores/instruction/op.hpp"
#include "cores/memory/data_port.hpp"

namespace pmusim {

class PrivilegedArchitecture;

/// These are the bits of `Cpu::path_bits`, which record the path taken through a block. The block's timing
/// depends on them and on the state of the pipeline on entry.
namespace path {

/// Bit n is set if instruction n was skipped; see Cpu::mark_skipped().
inline constexpr u64 skipped = low_mask(max_block_instructions);
inline constexpr u64 taken = bit(max_block_instructions);
inline constexpr u64 mispredicted = taken << 1;
inline constexpr unsigned bit_count = max_block_instructions + 2;

}  // namespace path

/// This is the state that semantic functions work on. While a block runs, `location` holds the address after
/// the block's end.
class Cpu : public Registers {
public:
    Cpu(MemorySystem& memory_system, SystemRegisters& registers)
        : memory(memory_system), system_registers(registers) {}

    u64& operator[](Slot index) { return slots[index]; }
    u64 operator[](Slot index) const { return slots[index]; }

    /// Takes the branch that ends the block. A branch that changes the mode sets `location.mode` too.
    void branch_to(u64 target) {
        location.pc = target;
        path_bits |= path::taken;
    }
    bool branch_was_taken() const { return (path_bits & path::taken) != 0; }

    /// Records that an instruction did nothing, because its guard failed or because it is an exclusive store
    /// that failed.
    void mark_skipped(const Op& op) { path_bits |= bit(op.instruction); }

    /// Enters the kernel when this instruction has completed. Call it before changing anything.
    void trap_afterwards(const Op& op, TrapKind kind, u64 detail = 0) {
        memory.require_step(op);
        pending_trap = Trap{.kind = kind, .detail = detail};
    }

    /// Writes the exception masks. If that unmasks a pending interrupt, it is taken after the instruction.
    /// The instruction must be stateful, but need not synchronise. Call this before changing anything else.
    void write_exception_masks(const Op& op, u64 masks) {
        if (irq_is_up && (masks & irq_mask) == 0) [[unlikely]] {
            trap_afterwards(op, TrapKind::interrupt);
        }
        slots[slot::exception_masks] = masks;
    }

    u64 path_bits = 0;
    std::optional<Trap> pending_trap;
    DataPort memory;
    /// Only an instruction that synchronises may use this.
    SystemRegisters& system_registers;
    Level level = Level::user;
    /// This is the level of the IRQ line, which cannot change within a slice.
    bool irq_is_up = false;
    /// This is null under the kernel model, where a core runs only user code.
    PrivilegedArchitecture* privileged = nullptr;
};

}  // namespace pmusim
