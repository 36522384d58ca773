#pragma once

#include "cores/instruction/registers.hpp"
#include "cores/instruction/trap.hpp"

namespace pmusim {

class Cpu;
struct Op;

using OpHandler = void (*)(Cpu&, const Op*);

/// A decoder hands these operands to a semantic function. The names follow the manuals, but each function
/// decides what they mean.
struct Operands {
    Slot d = 0;
    Slot n = 0;
    Slot m = 0;
    Slot a = 0;
    u8 shift = 0;
    u8 option = 0;
    u64 imm = 0;
};

/// An Op is one step of an instruction's semantics. Most instructions are a single op, and rare forms are put
/// together from several.
struct Op : Operands {
    OpHandler run = nullptr;
    /// This is the index, within the block, of the instruction that the op belongs to.
    u8 instruction = 0;
    /// In a guard, this says how many ops ahead the next instruction starts.
    u8 skip = 0;
};

/// An op that cannot complete throws a Fault, before its instruction has changed anything.
struct Fault {
    const Op* op;
    Trap trap;
};

/// An op throws NeedsStep, before its instruction has changed anything, if the instruction must be stepped
/// instead of run within a block.
struct NeedsStep {
    const Op* op;
};

}  // namespace pmusim
