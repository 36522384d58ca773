#pragma once

#include "base/bits.hpp"

namespace pmusim {

/// Which shortcuts the engine takes. All give the same results.
enum class EngineKind : u8 {
    automatic,  // blocks, and fast-forward through steady loops
    blocks,
    step,
};

}  // namespace pmusim
