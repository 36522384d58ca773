#include "process/common/resource_limits.hpp"

#include <linux/capability.h>

namespace pmusim::process {

ResourceLimits initial_limits() {
    constexpr u64 mebibyte = bit(20);
    ResourceLimits limits;
    limits[RLIMIT_STACK].soft = 8 * mebibyte;
    limits[RLIMIT_CORE].soft = 0;
    limits[RLIMIT_NOFILE] = {1024, 4096};
    limits[RLIMIT_MEMLOCK] = {8 * mebibyte, 8 * mebibyte};
    limits[RLIMIT_MSGQUEUE] = {819200, 819200};
    limits[RLIMIT_NICE] = limits[RLIMIT_RTPRIO] = {0, 0};
    // Linux derives these two from the size of RAM. The model's figures are assumed.
    limits[RLIMIT_NPROC] = {2048, 2048};
    limits[RLIMIT_SIGPENDING] = {4096, 4096};
    return limits;
}

u64 capabilities() {
    constexpr u64 on_files =
        bit(CAP_CHOWN) | bit(CAP_DAC_OVERRIDE) | bit(CAP_DAC_READ_SEARCH) | bit(CAP_FOWNER) | bit(CAP_FSETID);
    constexpr u64 on_processes =
        bit(CAP_KILL) | bit(CAP_IPC_LOCK) | bit(CAP_SYS_NICE) | bit(CAP_SYS_RESOURCE);
    return is_privileged() ? on_files | on_processes : 0;
}

}  // namespace pmusim::process
