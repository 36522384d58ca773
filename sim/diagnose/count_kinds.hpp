#pragma once

#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

/// Any code at all makes the first three events happen.
enum class CountKind : u8 { cycles, instructions, branches, hardware, clock, other };

CountKind kind_of(const Count& count);

inline bool is_hardware(CountKind kind) {
    return kind <= CountKind::hardware;
}

}  // namespace pmusim::diagnose
