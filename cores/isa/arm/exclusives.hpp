#pragma once

// AArch32 and AArch64 use the exclusive monitor in the same way, and differ only in how they form the address
// and move the data. Each supplies that as a `Transfer` type with three static functions:
//
//     u64 aligned_address(const Cpu&, const Op&, Access)    throws an alignment fault if need be
//     void load(Cpu&, const Op&, u64 address)
//     void store(Cpu&, const Op&, u64 address)

#include "cores/isa/decoder_base.hpp"

namespace pmusim::arm {

template <typename Transfer>
void run_load_exclusive(Cpu& cpu, const Op& op) {
    const u64 address = Transfer::aligned_address(cpu, op, Access::read);
    Transfer::load(cpu, op, address);
    cpu.memory.reserve(address);
}

/// Writes the status to d: 0 if the store was made, and 1 if the reservation had been lost.
template <typename Transfer>
void run_store_exclusive(Cpu& cpu, const Op& op) {
    const u64 address = Transfer::aligned_address(cpu, op, Access::write);
    const bool passes = cpu.memory.claim_reservation(op, address);
    if (passes) {
        Transfer::store(cpu, op, address);
    } else {
        cpu.mark_skipped(op);
    }
    cpu[op.d] = passes ? 0 : 1;
}

template <typename Transfer>
void emit_load_exclusive(const isa::DecoderBase& decoder, const Operands& operands) {
    decoder.instruction().stateful = true;
    decoder.block.emit<run_load_exclusive<Transfer>>(operands);
}

/// The address and the data must have been declared. The store is unpredictable, and so is refused, if its
/// status register is one of them.
template <typename Transfer>
void emit_store_exclusive(const isa::DecoderBase& decoder, const Operands& operands) {
    isa::refuse_if(decoder.instruction().sources.has(operands.d));
    decoder.instruction().stateful = true;
    decoder.block.emit<run_store_exclusive<Transfer>>(operands);
}

/// Decodes CLREX.
template <typename Decoder>
void clear_exclusive(Decoder& decoder, const Fields& /*fields*/) {
    decoder.instruction().stateful = true;
    decoder.emit_clear_reservation();
}

}  // namespace pmusim::arm
