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

/// Throws E2BIG unless a structure that the guest has made larger than the kernel's holds zeros in the rest.
/// Models that check of Linux's `copy_struct_from_user`.
inline void check_unknown_members(Call& call, u64 address, u64 known_size, u64 given_size) {
    StructReader rest(call.memory, address + known_size);
    for (u64 offset = known_size; offset < given_size; ++offset) {
        require(rest.integer(sizeof(u8)) == 0, E2BIG);
    }
}

/// Returns the task whose id is in argument `index`, or the caller for an id of 0. Throws ESRCH if there is
/// none.
inline Task& task_argument(const Call& call, unsigned index) {
    Task* task = call.integer(index) == 0 ? &call.task : find_any_task(call.globals, call.integer(index));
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
