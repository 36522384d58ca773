#pragma once

#include "cores/isa/arm/alu.hpp"
#include "cores/isa/arm32/integer/shifter.hpp"

namespace pmusim::arm32::integer {

using arm::Alu;

/// The form says where an op finds its second operand: in `imm`, or in m shifted by `shift`.
enum class OperandForm : u8 { immediate, rotated_immediate, plain, lsl, lsr, asr, ror };

/// Returns the op for d = n `operation` operand. With `sets_flags`, a logical operation takes C from the
/// shifter, unless the form is `immediate` or `plain`.
OpHandler alu_handler(Alu operation, OperandForm form, bool sets_flags);

}  // namespace pmusim::arm32::integer
