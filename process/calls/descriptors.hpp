#pragma once

#include "process/tasks/call.hpp"

// What the calls on descriptors and those on paths share.
namespace pmusim::process {

/// Linux moves no more in one call.
inline constexpr u64 longest_transfer = bit(31) - page_size;

/// That of the descriptor in an argument.
OpenFile& file_argument(Call& call, unsigned index);
/// Throws `error` if it is not one of the host's.
HostFile& host_file_argument(Call& call, unsigned index, int error);

/// Spends the time for copying so many bytes, to the nearest kilobyte. That for a few bytes is in file_io.
inline void charge_copy(Call& call, u64 bytes) {
    constexpr u64 kilobyte = 1024;
    call.cpu.run(Routine::copy_kilobyte, (bytes + kilobyte / 2) / kilobyte);
}

/// Without what would make a run depend on the host's file system.
struct stat as_guest_sees(struct stat status);
void store_file_status(Call& call, const struct stat& status, u64 address);

}  // namespace pmusim::process
