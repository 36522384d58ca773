#pragma once

#include <optional>
#include <string_view>

#include "base/bits.hpp"

namespace pmusim::process {

class Call;

/// A call's value. Empty leaves the registers alone: the call waits, will be made again, or has set them.
using Result = std::optional<u64>;
using CallHandler = Result (*)(Call&);

/// Ports with 32-bit words have each call that takes a time twice, with seconds of 32 and of 64 bits.
enum class TimeWidth : u8 { word, wide };

struct SystemCall {
    std::string_view name;
    /// Null if Linux has the call and the model lacks it.
    CallHandler handler = nullptr;
    TimeWidth time_width = TimeWidth::word;
};

}  // namespace pmusim::process
