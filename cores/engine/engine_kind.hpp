#pragma once

#include "base/bits.hpp"

namespace pmusim {

/// The kind says which shortcuts the engine takes. All kinds give the same results.
enum class EngineKind : u8 {
    /// The engine runs whole blocks, and fast-forwards through steady loops.
    automatic,
    blocks,
    step,
};

}  // namespace pmusim
