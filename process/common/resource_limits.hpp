#pragma once

#include <array>

#include <sys/resource.h>
#include <unistd.h>

#include "base/bits.hpp"

namespace pmusim::process {

/// This is RLIM_INFINITY.
inline constexpr u64 unlimited = ~u64{0};

struct ResourceLimit {
    u64 soft = unlimited;
    u64 hard = unlimited;
};

/// The index is the host's number of the resource, such as RLIMIT_NOFILE.
using ResourceLimits = std::array<ResourceLimit, RLIM_NLIMITS>;

/// Returns the limits that the command starts with. They are Linux's own, and owe nothing to the host's.
ResourceLimits initial_limits();

/// A guest that root runs has the capabilities that lift resource limits, such as CAP_SYS_RESOURCE.
inline bool is_privileged() {
    return geteuid() == 0;
}
/// Returns the mask of a guest's capabilities. Even root lacks those that would change the host's system.
u64 capabilities();

}  // namespace pmusim::process
