#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cores/timing/parameters.hpp"
#include "kernel/platform.hpp"
#include "kernel/settings.hpp"
#include "sim/config/pmu_description.hpp"

namespace pmusim {

struct CoreDescription {
    std::string description;
    std::string instruction_set;
    std::vector<std::string> features;
    /// As uname gives it.
    std::string machine;
    u64 kernel_text = 0;
    CoreTiming timing;
    PmuDescription pmu;
};

/// The hardware as it really is. Each `access` is the time that a read or write of the device takes.
struct BoardDescription {
    struct Gic {
        Platform::Gic addresses;
        unsigned version = 1;
        unsigned shared_interrupts = 0;
        unsigned priority_bits = 0;
        Picoseconds latency = 0;
        Picoseconds access = 0;
    };

    struct ClockSource {
        u64 address = 0;
        u32 count_offset = 0;
        u64 hz = 0;
        Picoseconds access = 0;
        Probability stale_probability;
        Picoseconds sleeps_after = 0;
    };

    unsigned cpus = 1;
    u64 cpu_hz = 0;
    u64 ram_address = 0;
    u64 ram_bytes = 0;
    SharedMemoryTiming memory_timing;
    Gic gic;
    Platform::Timer timer;
    Picoseconds timer_access = 0;
    ClockSource clock_source;
    /// One for each CPU: where its PMU's line ends, and where the kernel is told that it does.
    std::vector<u32> pmu_interrupts;
    std::vector<u32> declared_pmu_interrupts;
    /// One for each CPU if the lines go through CTIs, else none.
    std::vector<Platform::CtiRoute> cti_routes;
    Picoseconds cti_access = 0;
};

/// The defaults of the perf tool that came with a kernel.
struct ToolDefaults {
    u64 frequency = 0;
    u64 pages = 0;
};

/// What the command line says about the machine.
struct MachineChoice {
    std::string board = "pandaboard";
    std::string kernel = "6.1";
    std::vector<std::string> overrides;
};

struct Machine {
    MachineChoice choice;
    Settings settings;
    CoreDescription core;
    BoardDescription board;
    KernelSettings kernel;
    ToolDefaults tool;

    Platform platform() const;
};

/// Throws at the first setting that is missing, unknown or impossible.
Machine load_machine(const MachineChoice& choice);

CoreDescription read_core(Settings& settings);
BoardDescription read_board(Settings& settings);
KernelSettings read_kernel(Settings& settings, const CoreDescription& core);
/// Of any level: reads `table`.size_kib, ways, line_bytes and replacement.
CacheGeometry read_cache(Settings& settings, const std::string& table);

}  // namespace pmusim
