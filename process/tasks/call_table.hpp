#pragma once

#include <map>
#include <optional>
#include <span>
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

/// Calls with consecutive numbers.
struct CallNumbers {
    u64 first = 0;
    /// With a space between them.
    std::string_view names;
};

/// A port's system calls.
class CallTable {
public:
    /// A name gets its handler from `own_calls`, or else from those that all ports share.
    CallTable(std::span<const CallNumbers> numbers, std::span<const SystemCall> own_calls,
              unsigned word_size);

    /// Null if Linux has no such call.
    const SystemCall* find(u64 number) const;

private:
    std::map<u64, SystemCall> calls_;
};

}  // namespace pmusim::process
