#pragma once

#include <vector>

#include "base/architecture.hpp"
#include "cores/instruction/registers.hpp"

namespace pmusim {

/// Returns the mask of the registers that a sample can have. It is perf's PERF_REGS_MASK, which
/// `--call-graph dwarf` asks for.
constexpr u64 all_sampled_registers(ArchitectureId architecture) {
    switch (architecture) {
    case ArchitectureId::arm32:
        return low_mask(16);
    case ArchitectureId::arm64:
        return low_mask(33);
    case ArchitectureId::mips32:
    case ArchitectureId::mips64:
        return low_mask(30);
    }
    return 0;
}

}  // namespace pmusim
