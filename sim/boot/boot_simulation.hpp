#pragma once

#include "sim/boot/boot_plan.hpp"
#include "sim/run/run_hooks.hpp"

namespace pmusim {

struct BootResult {
    enum class Ending : u8 { power_off, reset, time_limit, interrupted, hang, failed };

    Ending ending = Ending::power_off;
    int exit_status = 0;
    /// This says why the machine hangs, and is empty if it does not.
    std::string hang;
    /// This says why pmusim could not go on, if the run has failed.
    std::string failure;
    Picoseconds duration = 0;
    /// There is one element for each CPU.
    std::vector<EventTotals> totals;
    u64 bus_faults = 0;

    double seconds() const { return static_cast<double>(duration) / picoseconds_per_second; }
};

/// Builds the machine and runs it, with the console on standard input and output. SystemC allows this once in
/// a process.
BootResult boot(const BootPlan& plan, const RunHooks& hooks);

}  // namespace pmusim
