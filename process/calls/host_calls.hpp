#pragma once

#include <span>

#include "process/tasks/call.hpp"

// The rarer calls on the host's files and the user's identity. Each file has its own rows of the table.
namespace pmusim::process::calls {

/// Owners, times, and the file system.
std::span<const SystemCall> attribute_calls();
/// Locks, copies between files, and files in memory.
std::span<const SystemCall> content_calls();
std::span<const SystemCall> identity_calls();

/// Null unless the call is one that always fails.
CallHandler refusal_of(std::string_view name);

/// The commands of fcntl that take and test locks, by the host's numbers. Any other gives EINVAL.
Result control_lock(Call& call, int number);
Result flock(Call& call);
/// The requests of ioctl for terminals, by the host's numbers. Any other gives ENOTTY.
Result control_terminal(Call& call, int request);

/// A 64-bit argument. On a 32-bit port it takes the next pair of registers that starts at an even one.
u64 wide_argument(const Call& call, unsigned index);

}  // namespace pmusim::process::calls
