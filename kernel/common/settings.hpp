#pragma once

#include <map>
#include <set>
#include <string>

#include "base/clock.hpp"
#include "base/random.hpp"
#include "kernel/common/event_attributes.hpp"
#include "kernel/common/routines.hpp"

namespace pmusim {

struct RoutineSettings {
    std::string symbol;
    /// The mean of its runs.
    EventCounts cost;
    /// So many of the mean's cycles are drawn anew for each run.
    u64 varying_cycles = 0;
    /// A CPU's first run of it takes this much longer, as nothing of it is in the caches.
    u64 cold_cycles = 0;
    bool interruptible = false;
};

struct TickSettings {
    u32 hz = 100;
    /// Each tick comes late by a random time of up to this.
    Nanoseconds jitter = 0;
    Probability drop_probability;
    /// The tick stops only once it has found its CPU idle, and not as soon as the CPU goes idle.
    bool runs_into_idle = false;
    /// The kernel's own timers make an idle CPU tick after a random time with this mean. 0 is never.
    Nanoseconds housekeeping = 0;
    /// One kernel thread wakes this often, on an idle CPU if there is one. 0 is never.
    Nanoseconds periodic_thread = 0;

    Nanoseconds period() const { return (nanoseconds_per_second + hz / 2) / hz; }
};

struct IrqSettings {
    /// The share of each open routine, at its end, that holds a lock with interrupts masked.
    u64 masked_percent = 0;
    /// The PMU's interrupt is more urgent than the rest, and the kernel masks by priority.
    bool pmu_nmi = false;
};

struct PerfSettings {
    /// Which of a tick's overflows throttles the event, if M are allowed. The first rule rounds M down.
    enum class ThrottleRule : u8 { over_rate, over_limit, at_limit_but_never_first, at_limit };
    /// Whether the tick only reads a frequency-mode counter, or stops it and starts it again.
    enum class TickAdjustment : u8 { read, restart };
    enum class Rounding : u8 { toward_zero, away_from_zero };
    /// Events bound to another CPU are inactive too, so the first reschedules every recording on every tick.
    enum class RotationTrigger : u8 { any_inactive, group_failed };
    enum class RotationClock : u8 { tick, timer };
    /// Which period an overflow in frequency mode takes to have been counted since the overflow before.
    enum class OverflowEstimate : u8 { loaded_period, elapsed_period };

    u64 max_sample_rate = 1;
    ThrottleRule throttle_rule = ThrottleRule::at_limit;
    TickAdjustment tick_adjustment = TickAdjustment::read;
    Rounding period_rounding = Rounding::toward_zero;
    RotationTrigger rotation_trigger = RotationTrigger::group_failed;
    RotationClock rotation_clock = RotationClock::tick;
    OverflowEstimate overflow_estimate = OverflowEstimate::loaded_period;
    /// Groups of software events are kept apart from those that are rotated.
    bool software_context = true;
    /// After one pinned group has found no counter, the later ones are not tried.
    bool pinned_failure_closes_pmu = false;
    /// The tick pauses the PMU even if it has nothing to adjust or rotate.
    bool tick_always_pauses = false;
    /// Scheduling an event in ends its throttling, as the tick does.
    bool schedule_unthrottles = true;
    /// The share of a CPU that the PMU's interrupt may take before the limit on samples falls. 0 is no limit.
    u64 cpu_time_max_percent = 0;
    /// The tick passes over the events, and so resets their interrupt counts, only in frequency mode.
    bool throttle_never_reset = false;
    /// From the wake-up of the tool that reads a ring buffer until it has emptied it.
    Picoseconds reader_delay = 0;
};

enum class PmuArchitecture : u8 { armv7, pmuv3, mips };

struct PmuDriverSettings {
    /// How arm64 gives out counters of 64 bits.
    enum class Chaining : u8 { first_patch, promote, merged };
    enum class MipsVersion : u8 { old, sign_extending, merged };
    enum class CtiSetup : u8 { at_boot, first_use };

    PmuArchitecture architecture = PmuArchitecture::armv7;

    // ARM.
    /// The most events that a counter of 32 bits is loaded for.
    u64 period_cap = 0;
    /// The period of an event of 32 bits that only counts.
    u64 counting_period = 0;
    bool disable_clears_overflow = false;
    /// The driver takes its caller's word for whether a counter has wrapped.
    bool wrap_miscount = false;
    /// The driver takes a growth of 2^31 or more to be negative.
    bool signed_difference = false;
    Chaining chaining = Chaining::merged;
    CtiSetup cti_setup = CtiSetup::at_boot;
    /// The driver takes only the PMUs of those CPUs that have an interrupt for it.
    bool needs_own_interrupt = false;

    // MIPS.
    MipsVersion mips_version = MipsVersion::merged;
    /// Events belong to the even or to the odd counters, but for those with the numbers in `either_counter`.
    bool even_odd = false;
    std::set<u32> either_counter;

    /// The PMU's code for each of perf's generic and cache events that it has.
    std::map<std::pair<EventAttributes::Type, u64>, u32> event_map;
};

/// The behaviours that a kernel's file chooses.
struct KernelSettings {
    std::string release;
    std::array<RoutineSettings, routine_names.size()> routines;
    TickSettings tick;
    IrqSettings irq;
    /// An idle CPU spins, where it would stop its clock.
    bool idle_polls = false;
    PerfSettings perf;
    PmuDriverSettings driver;
    /// On a board with no scheduler clock of its own, perf's clock follows CP0 Count. If not, it moves in
    /// jiffies.
    bool cp0_sched_clock = false;
    /// By how much a task's timeouts are late, unless it has chosen otherwise.
    Nanoseconds timer_slack = 0;
};

}  // namespace pmusim
