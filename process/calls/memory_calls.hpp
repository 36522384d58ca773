#pragma once

#include "process/tasks/call.hpp"

// These helpers serve every call that maps memory or takes a range of it.
namespace pmusim::process::calls {

/// Returns the range that the first two arguments give as an address and a length, rounded up to whole pages.
Extent range_argument(const Call& call, int error_if_outside);

/// Returns `hint` if `length` bytes are free there, and otherwise a place of the kernel's choosing.
u64 choose_free_address(const Call& call, u64 hint, u64 length);
/// Returns `start` if a mapping of this length may be put there.
u64 check_fixed_address(const Call& call, u64 start, u64 length);

/// Maps a region in place of whatever it overlaps, if the resource limits allow that, and announces it to
/// perf. Models Linux's `mmap_region`.
void map_region(Call& call, Region region);
/// Gives the region's pages their frames. Returns false if one of them cannot be accessed.
bool populate(Call& call, const Region& region, std::optional<Access> access = std::nullopt);

}  // namespace pmusim::process::calls
