#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

/// B tests its own condition, so the caller must not guard it.
void branch(Decoder& decoder, const Fields& fields);
void branch_with_link(Decoder& decoder, const Fields& fields);
/// Decodes BLX to a label, which is always in the other instruction set.
void branch_with_link_and_exchange(Decoder& decoder, const Fields& fields);
void branch_to_register(Decoder& decoder, const Fields& fields);
void call_register(Decoder& decoder, const Fields& fields);
void compare_and_branch(Decoder& decoder, const Fields& fields);
void table_branch(Decoder& decoder, const Fields& fields);

// These model the manual's `LoadWritePC` and `ALUWritePC`. A load always interworks, and arithmetic does so
// only in ARM state.
void emit_load_write_pc(Decoder& decoder, Slot address);
void emit_alu_write_pc(Decoder& decoder, Slot address);

}  // namespace pmusim::arm32::integer
