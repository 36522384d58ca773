#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

struct MultipleTransfer {
    u32 n;
    u64 list;
    bool increments;
    bool before;
    bool writes_back;
};

// In the op of a transfer, `imm` is the set of slots and `a` their number. From the base n, `shift` is the
// signed distance to the lowest word and `option` that to the new base, which goes to d.

inline u32 lowest_address(const Cpu& cpu, const Op& op) {
    return cpu[op.n] + static_cast<i8>(op.shift);
}

inline void write_back(Cpu& cpu, const Op& op) {
    cpu[op.d] = static_cast<u32>(cpu[op.n] + static_cast<i8>(op.option));
}

/// Describes the instruction, and returns all of its operands but `imm`.
Operands prepare_multiple(Decoder& decoder, const MultipleTransfer& form, MemoryUse::Kind kind);

// The register list is r. The address increments if U is set, changes before each word if P is set, and is
// written back if W is set.
void load_multiple(Decoder& decoder, const Fields& fields);
void store_multiple(Decoder& decoder, const Fields& fields);

// The remaining functions decode the 16-bit forms.
void narrow_load_multiple(Decoder& decoder, const Fields& fields);
void narrow_store_multiple(Decoder& decoder, const Fields& fields);
/// R adds the PC to the list.
void pop(Decoder& decoder, const Fields& fields);
/// R adds LR to the list.
void push(Decoder& decoder, const Fields& fields);

}  // namespace pmusim::arm32::integer
