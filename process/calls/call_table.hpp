#pragma once

#include <map>
#include <span>
#include <string_view>

#include "process/tasks/system_call.hpp"

namespace pmusim::process {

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
