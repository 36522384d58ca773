#pragma once

#include <optional>

#include "base/system_registers.hpp"
#include "cores/instruction/op.hpp"
#include "cores/memory/data_port.hpp"

namespace pmusim {

class PrivilegedArchitecture;

/// What happened in a block besides its results; with the pipeline's state on entry, it decides the timing.
namespace path {

/// Bit n: instruction n failed its guard.
inline constexpr u64 skipped = low_mask(max_block_instructions);
inline constexpr u64 taken = bit(max_block_instructions);
inline constexpr u64 mispredicted = taken << 1;
inline constexpr unsigned bit_count = max_block_instructions + 2;

}  // namespace path

/// What semantic functions work on. While a block runs, `location` holds the place after its end.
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

    /// Notes that an instruction did nothing: its guard failed, or it is an exclusive store that lost.
    void mark_skipped(const Op& op) { path_bits |= bit(op.instruction); }

    /// Enters the kernel when this instruction has completed. Call it before changing anything.
    void trap_afterwards(const Op& op, TrapKind kind, u64 detail = 0) {
        memory.require_step(op);
        pending_trap = Trap{.kind = kind, .detail = detail};
    }

    /// An interrupt that this uncovers is taken after the instruction, which is stateful but need not
    /// synchronise. Call it before changing anything else.
    void write_exception_masks(const Op& op, u64 masks) {
        if (irq_is_up && (masks & irq_mask) == 0) [[unlikely]] {
            trap_afterwards(op, TrapKind::interrupt);
        }
        slots[slot::exception_masks] = masks;
    }

    u64 path_bits = 0;
    std::optional<Trap> pending_trap;
    DataPort memory;
    /// Only for instructions that are marked as synchronising.
    SystemRegisters& system_registers;
    Level level = Level::user;
    /// The line cannot change within a slice.
    bool irq_is_up = false;
    /// Null under the kernel model.
    PrivilegedArchitecture* system = nullptr;
};

}  // namespace pmusim
