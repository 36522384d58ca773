#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/architecture.hpp"
#include "base/clock.hpp"

namespace pmusim {

/// What /proc and /sys say of the cores, besides what the kernel knows itself.
struct CpuIdentity {
    std::string name;
    /// On Arm.
    u32 midr = 0;
    /// The content of files below /sys, by their paths from there.
    std::map<std::string, std::string> files;
};

struct ProcessSettings {
    const Architecture* architecture = nullptr;
    CpuFeatures features;
    unsigned cpu_count = 1;
    CpuIdentity cpu;
    /// What uname reports.
    std::string release;
    /// Of a task that has not chosen its own.
    Nanoseconds timer_slack = 0;
    /// Where a dynamic program's libraries are. Empty means Debian's cross libc for the program.
    std::string sysroot;
    u64 seed = 1;
    /// See FrameAllocator.
    u32 frame_gap_period = 0;
    /// Programs may use the PMU's registers themselves.
    bool pmu_user_access = false;
    /// The run ends at some simulated time, so that must not stand still for ever.
    bool has_time_limit = false;
    /// Whether the user has asked for the run to end. It may be empty.
    std::function<bool()> is_stopping;
};

struct Command {
    /// The ELF file.
    std::string path;
    /// From argv[0] on.
    std::vector<std::string> arguments;
    std::vector<std::string> environment;
};

}  // namespace pmusim
