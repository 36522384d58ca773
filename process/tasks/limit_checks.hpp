#pragma once

#include "process/tasks/context.hpp"

// These functions enforce resource limits.
namespace pmusim::process {

/// Returns whether RLIMIT_DATA lets the process have `bytes` more of private, writable memory.
bool may_add_data(const Process& process, u64 bytes);
/// Returns whether RLIMIT_AS and RLIMIT_DATA let the process map `bytes` more of a region like this one.
/// Models Linux's `may_expand_vm`.
bool may_expand(const Process& process, const Region& kind, u64 bytes);
/// Returns whether RLIMIT_MEMLOCK lets the process lock `bytes` more.
bool may_lock(const Process& process, u64 bytes);

/// Returns how many bytes of arguments and environment RLIMIT_STACK lets a new program have. Models Linux's
/// `bprm_stack_limits`.
u64 room_for_arguments(const Process& process);

/// Returns whether RLIMIT_SIGPENDING lets one more signal be queued for `target`, or one more timer be made.
bool may_queue_signal(GlobalState& globals, const Process& target);

/// Sends SIGXCPU or SIGKILL to a process that has passed its RLIMIT_CPU. The tick calls it.
void check_cpu_limit(const Context& context);

/// Sends SIGXFSZ and throws EFBIG if RLIMIT_FSIZE does not let the caller extend a file to `size`. Models
/// Linux's `inode_newsize_ok`.
void check_file_growth(const Context& context, const struct stat& file, u64 size);
/// Returns as much of `bytes` as RLIMIT_FSIZE lets the caller write at `offset`, or else at the file's own
/// position. If that is nothing, and the call has written nothing yet, it fails like check_file_growth().
/// Models Linux's `generic_write_check_limits`.
std::span<const u8> writable_part(const Context& context, OpenFile& file, std::span<const u8> bytes,
                                  std::optional<u64> offset = std::nullopt, u64 written = 0);

}  // namespace pmusim::process
