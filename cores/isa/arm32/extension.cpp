#include "cores/isa/arm32/extension.hpp"

namespace pmusim::arm32 {

void decode_extension(BlockBuilder& block, u32 /*word*/, u32 /*pc_value*/) {
    block.current().name = "VFP or Advanced SIMD";
    block.fault(TrapKind::missing_instruction);
}

}  // namespace pmusim::arm32
