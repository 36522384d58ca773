#pragma once

#include "base/clock.hpp"

namespace pmusim {

/// Numbers the functions of a run: the kernel's routines first, then those of programs as they are met.
using FunctionId = u32;

/// The stretch of a function that holds some address.
struct FunctionExtent {
    FunctionId id = 0;
    u64 start = 0;
    u64 end = never;
};

/// Knows the functions of the program that one core runs.
class FunctionMap {
public:
    virtual ~FunctionMap() = default;

    virtual FunctionExtent function_at(u64 pc) = 0;
};

}  // namespace pmusim
