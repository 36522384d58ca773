#pragma once

#include <array>
#include <span>

#include "cores/isa/arm32/common/variant.hpp"
#include "cores/isa/block_builder.hpp"
#include "cores/isa/encoding.hpp"

namespace pmusim::arm32 {

class ExtensionDecoder;
using ExtensionEncoding = Encoding<ExtensionDecoder>;

/// Decodes a VFP (coprocessors 10 and 11) or Advanced SIMD instruction, which the caller has begun and
/// guarded. `word` is its ARM encoding, and `pc_value` is the value that reading r15 gives.
void decode_extension(BlockBuilder& block, const Arm32Variant& variant, u32 word, u32 pc_value);

std::span<const ExtensionEncoding> vfp_arithmetic_encodings();
std::span<const ExtensionEncoding> extension_move_encodings();
std::span<const ExtensionEncoding> extension_load_store_encodings();
std::span<const ExtensionEncoding> simd_permute_encodings();
std::span<const ExtensionEncoding> simd_arithmetic_encodings();

/// The tables are searched in this order.
inline constexpr std::array extension_tables = {vfp_arithmetic_encodings, extension_move_encodings,
                                                extension_load_store_encodings, simd_permute_encodings,
                                                simd_arithmetic_encodings};

}  // namespace pmusim::arm32
