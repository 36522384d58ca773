#pragma once

#include <bit>

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// Returns a 64-bit argument. On a 32-bit port it occupies the first pair of arguments at or after `index`
/// that starts at an even one.
inline u64 wide_argument(const Call& call, unsigned index) {
    if (call.word_size() == sizeof(u64)) {
        return call[index];
    }
    const auto first = static_cast<unsigned>(align_up(index, 2));
    const bool low_first = call.memory.model().byte_order == std::endian::little;
    return low_first ? call[first] | call[first + 1] << 32 : call[first] << 32 | call[first + 1];
}

/// Replaces argument `index` by the whole 64-bit value, so that a 32-bit call can use the 64-bit handler.
inline Call& with_wide_argument(Call& call, unsigned index) {
    call.arguments[index] = wide_argument(call, index);
    return call;
}

/// Sign-extends argument `index` from the port's word size.
inline Call& with_signed_argument(Call& call, unsigned index) {
    call.arguments[index] = call.signed_word(index);
    return call;
}

/// Returns the task whose id is in argument `index`, or the caller for an id of 0. Throws ESRCH if there is
/// none.
inline Task& task_argument(const Call& call, unsigned index) {
    Task* task = call.integer(index) == 0 ? &call.task : call.globals.tasks.find(call.integer(index));
    require(task != nullptr, ESRCH);
    return *task;
}

/// Returns the process that argument `index` names, by its own id or a thread's. An id of 0 names the
/// caller's. Throws ESRCH if there is none.
inline Process& process_argument(const Call& call, unsigned index) {
    Process* process = call.globals.tasks.find_process(call.integer(index));
    return process != nullptr ? *process : task_argument(call, index).process;
}

}  // namespace pmusim::process::calls
