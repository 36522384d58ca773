#pragma once

#include "process/tasks/call.hpp"

// These helpers serve both the calls on descriptors and the calls on paths.
namespace pmusim::process {

/// Linux's MAX_RW_COUNT: one call transfers at most this many bytes.
inline constexpr u64 max_transfer_size = bit(31) - page_size;

/// Returns the file whose descriptor is in argument `index`, and keeps it open for this attempt at the call.
OpenFile& file_argument(Call& call, unsigned index);
/// Does the same, but throws `error` unless the file is a HostFile.
HostFile& host_file_argument(Call& call, unsigned index, int error);

/// Returns whether a read or a write of the file that finds it not ready makes the task wait.
bool may_wait_for(const OpenFile& file);
/// Sends the caller SIGPIPE.
void raise_broken_pipe(Call& call);

/// Spends the simulated time for copying `bytes`, rounded to the nearest kilobyte. The cost of a short copy
/// is part of Routine::file_io.
inline void charge_copy(Call& call, u64 bytes) {
    constexpr u64 kilobyte = 1024;
    call.cpu.run(Routine::copy_kilobyte, (bytes + kilobyte / 2) / kilobyte);
}

/// Returns `status` with the fields replaced that would make a run depend on the host's file system.
struct stat as_guest_sees(struct stat status);
void store_file_status(Call& call, const struct stat& status, u64 address);

}  // namespace pmusim::process
