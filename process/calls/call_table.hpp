#pragma once

#include <map>
#include <span>
#include <string_view>

#include "process/tasks/system_call.hpp"

namespace pmusim::process {

/// A run of system calls with consecutive numbers.
struct CallNumbers {
    u64 first = 0;
    /// The names are separated by single spaces.
    std::string_view names;
};

/// The table that maps a port's system call numbers to their handlers.
class CallTable {
public:
    /// Gives each name the handler in `own_calls`, or else the one that all ports share.
    CallTable(std::span<const CallNumbers> numbers, std::span<const SystemCall> own_calls,
              unsigned word_size);

    /// Returns null if Linux has no call of this number.
    const SystemCall* find(u64 number) const;

private:
    std::map<u64, SystemCall> calls_;
};

}  // namespace pmusim::process
