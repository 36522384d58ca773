#pragma once

#include "base/clock.hpp"

namespace pmusim {

/// A FunctionId numbers the functions of a run. The kernel's routines come first, then the functions of
/// programs as they are met.
using FunctionId = u32;

/// A FunctionExtent is a contiguous range of addresses, [start, end), that belongs to one function.
struct FunctionExtent {
    FunctionId id = 0;
    u64 start = 0;
    u64 end = never;
};

/// A FunctionMap knows the functions of the program that one core runs.
class FunctionMap {
public:
    virtual ~FunctionMap() = default;

    virtual FunctionExtent function_at(u64 pc) = 0;
};

}  // namespace pmusim
