#pragma once

#include "cores/isa/block_builder.hpp"

namespace pmusim::arm32 {

/// Decodes a VFP (coprocessors 10 and 11) or Advanced SIMD instruction, which the caller has begun and
/// guarded. `word` is its ARM encoding, and `pc_value` what reading r15 gives.
void decode_extension(BlockBuilder& block, u32 word, u32 pc_value);

}  // namespace pmusim::arm32
