#pragma once

#include "cores/engine/engine_kind.hpp"
#include "kernel/common/process_model.hpp"
#include "kernel/irq/interrupt_table.hpp"
#include "kernel/perf/measurement.hpp"
#include "kernel/profile/true_profile.hpp"
#include "process/common/process_settings.hpp"
#include "sim/analysis/finding.hpp"
#include "sim/analysis/kernel_health.hpp"
#include "sim/analysis/record_counter.hpp"
#include "sim/analysis/units.hpp"
#include "sim/config/machine.hpp"

namespace pmusim {

/// Everything that decides a run's result, and the engine, which does not.
struct RunPlan {
    Machine machine;
    Command command;
    Measurement measurement;
    u64 seed = 1;
    Picoseconds max_time = never;
    EngineKind engine = EngineKind::automatic;
    /// Absolute, or empty for the default.
    std::string sysroot;
};

struct RunResult {
    enum class Ending : u8 { exited, time_limit, interrupted, failed };

    Ending ending = Ending::exited;
    int exit_status = 0;
    /// The name of the signal that ended the command, if one did.
    std::optional<std::string> killed_by;
    /// Why pmusim could not go on, if the run has failed. The results are those up to that moment.
    std::string failure;
    /// From the start of the command.
    Picoseconds duration = 0;
    /// Over all cores, since reset.
    EventTotals totals;
    std::vector<EventReading> events;
    /// One for each event of a recording.
    std::vector<EventProfile> profiles;
    RecordCounts records;
    u64 dropped_records = 0;
    std::vector<InterruptCount> interrupts;
    /// One for each event.
    std::vector<Ledger> ledgers;
    KernelHealth health;
    /// The worst first.
    std::vector<Finding> findings;

    double seconds() const { return in_seconds(duration); }
};

/// How far perf's count is above the true one. One that a defect has taken below zero is too low, not vast.
inline double excess_count(const EventReading& reading) {
    return static_cast<double>(static_cast<i64>(reading.scaled_count() - reading.true_count));
}

/// The samples that a perfect machine would have given.
inline double expected_samples(const EventAttributes& attributes, const EventReading& reading) {
    if (attributes.period != 0) {
        return static_cast<double>(reading.true_count) / static_cast<double>(attributes.period);
    }
    return static_cast<double>(attributes.frequency) * static_cast<double>(reading.time_enabled) /
           nanoseconds_per_second;
}

}  // namespace pmusim
