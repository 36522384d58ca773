#pragma once

#include <span>
#include <string_view>

#include "process/tasks/call.hpp"

namespace pmusim::process::calls {

/// The rows that one file contributes to the table of system calls. A row binds a name to a handler, which
/// takes the arguments of the Linux call of that name. A port uses only the names to which it gives a number.
struct CallRows {
    std::span<const SystemCall> every_port = {};
    /// These two hold the names whose meaning depends on the word size. For example, `stat` on a 32-bit port
    /// fills an obsolete structure, and has no handler there.
    std::span<const SystemCall> only_32_bit = {};
    std::span<const SystemCall> only_64_bit = {};
};

// Each of these is defined in the file of its name, and listed in call_table.cpp. No two give one port a row
// of the same name.
CallRows anonymous_file_calls();
CallRows attribute_calls();
CallRows clone_calls();
CallRows copy_calls();
CallRows credential_calls();
CallRows descriptor_calls();
CallRows exec_calls();
CallRows file_data_calls();
CallRows futex_calls();
CallRows lock_calls();
CallRows memory_calls();
CallRows page_calls();
CallRows path_calls();
CallRows perf_calls();
CallRows pid_calls();
CallRows poll_calls();
CallRows prctl_calls();
CallRows process_calls();
CallRows read_write_calls();
CallRows scheduling_calls();
CallRows signal_calls();
CallRows socket_calls();
CallRows socket_message_calls();
CallRows system_v_calls();
CallRows time_calls();

/// Returns the handler of a call that always fails, or null if `name` is not such a call.
CallHandler refusal_of(std::string_view name);

}  // namespace pmusim::process::calls
