#pragma once

#include <optional>
#include <string_view>

#include "base/bits.hpp"

namespace pmusim::process {

class Call;

/// A Result is a call's return value. An empty one leaves the registers alone, because the call has blocked,
/// will be restarted, or has set them itself.
using Result = std::optional<u64>;
using CallHandler = Result (*)(Call&);

/// A 32-bit port has two versions of each call that takes a time, with seconds of 32 and of 64 bits.
enum class TimeWidth : u8 { word, wide };

struct SystemCall {
    std::string_view name;
    /// The handler is null if Linux has the call and the model lacks it.
    CallHandler handler = nullptr;
    TimeWidth time_width = TimeWidth::word;
};

}  // namespace pmusim::process
