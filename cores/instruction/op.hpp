#pragma once

#include "cores/instruction/registers.hpp"
#include "cores/instruction/trap.hpp"

namespace pmusim {

class Cpu;
struct Op;

using OpHandler = void (*)(Cpu&, const Op*);

/// What a decoder hands to a semantic function. The names follow the manuals; the meaning is the function's.
struct Operands {
    Slot d = 0;
    Slot n = 0;
    Slot m = 0;
    Slot a = 0;
    u8 shift = 0;
    u8 option = 0;
    u64 imm = 0;
};

/// One step of an instruction's semantics. Most instructions are one; rare forms are put together from
/// several.
struct Op : Operands {
    OpHandler run = nullptr;
    /// The place in its block of the instruction that this belongs to.
    u8 instruction = 0;
    /// For a guard: how many ops ahead the next instruction starts.
    u8 skip = 0;
};

/// Thrown by an op that cannot complete, before its instruction has changed anything.
struct Fault {
    const Op* op;
    Trap trap;
};

/// Thrown likewise when the instruction must be run on its own instead of within a block.
struct NeedsStep {
    const Op* op;
};

}  // namespace pmusim
