#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/clock.hpp"

namespace pmusim {

/// Why samples are missing.
enum class Loss : u8 {
    start_up,
    period_too_long,
    throttled,
    multiplexed,
    no_pmu,
    pmu_paused,
    overflow_lost,
    lost_at_switch,
    interrupt_lost,
    interrupt_late,
    miscounted,
    ring_full,
    unfinished_period,
    cpu_idle,
    too_few_events,
    excluded_level,
    clock_error,
    unexplained
};

/// What misled frequency mode, when a period was too long or too short.
enum class Bias : u8 {
    stale_clock,
    coarse_clock,
    irregular_ticks,
    miscount,
    throttling,
    multiplexing,
    idling,
    sleeping,
    late_overflows,
    rounding,
    changing_rate
};

struct LedgerLabel {
    /// As in the JSON.
    std::string_view id;
    std::string_view meaning;
};

inline constexpr std::array loss_labels = {
    LedgerLabel{"start-up", "frequency mode was still looking for the period"},
    LedgerLabel{"period-too-long", "periods were longer (+) or shorter (-) than asked for"},
    LedgerLabel{"throttled", "the kernel had throttled the event"},
    LedgerLabel{"multiplexed", "other events had the counters"},
    LedgerLabel{"no-pmu", "the kernel does not use the PMU of that CPU"},
    LedgerLabel{"pmu-paused", "the kernel had stopped the counter to work on it"},
    LedgerLabel{"overflow-lost", "the counter was reloaded before its interrupt was served"},
    LedgerLabel{"lost-at-switch", "the event left the PMU before its interrupt was served"},
    LedgerLabel{"interrupt-lost", "the counter overflowed and no interrupt came"},
    LedgerLabel{"interrupt-late", "more periods ended before the interrupt was served"},
    LedgerLabel{"miscounted", "the driver misread the counter by a whole wrap"},
    LedgerLabel{"ring-full", "the ring buffer had no room"},
    LedgerLabel{"unfinished-period", "the last period was under way at the end"},
    LedgerLabel{"cpu-idle", "the CPU slept, and nothing happened to count"},
    LedgerLabel{"too-few-events", "the event was rarer than the samples asked for"},
    LedgerLabel{"excluded-level", "the timer fired at a privilege level that is left out"},
    LedgerLabel{"clock-error", "the kernel's clock disagreed with the true time"},
    LedgerLabel{"unexplained", "what the other entries leave over"}};

inline constexpr std::array bias_labels = {
    LedgerLabel{"stale-clock", "the clock gave old readings"},
    LedgerLabel{"coarse-clock", "the clock moves in steps"},
    LedgerLabel{"irregular-ticks", "ticks came late or not at all"},
    LedgerLabel{"miscount", "the driver's count was off by a wrap"},
    LedgerLabel{"throttling", "time spent throttled made the rate look low"},
    LedgerLabel{"multiplexing", "time without a counter made the rate look low"},
    LedgerLabel{"idling", "idle time made the rate look low"},
    LedgerLabel{"sleeping", "time off the CPU was taken for running time"},
    LedgerLabel{"late-overflows", "overflows were served late, or not at all"},
    LedgerLabel{"rounding", "a period of a few events moves in whole events"},
    LedgerLabel{"changing-rate", "the event's rate changed faster than the period followed"}};

static_assert(loss_labels.size() == static_cast<std::size_t>(Loss::unexplained) + 1);
static_assert(bias_labels.size() == static_cast<std::size_t>(Bias::changing_rate) + 1);

/// A stretch in which samples went missing.
struct Incident {
    /// When it ended, since the command started.
    Picoseconds when = 0;
    Picoseconds lasted = 0;
    u32 cpu = 0;
    /// The period that was under way, and the events that really happened in the stretch.
    u64 period = 0;
    u64 events = 0;
};

/// One of frequency mode's estimates, beside the truth.
struct Estimate {
    /// Since the command started.
    Picoseconds when = 0;
    u32 cpu = 0;
    bool from_tick = false;
    u64 count = 0;
    Nanoseconds interval = 0;
    u64 true_count = 0;
    /// Since the last estimate of its kind, and the part of that in which the event could count.
    Picoseconds true_interval = 0;
    Picoseconds live_time = 0;
    u64 period_before = 0;
    u64 period_after = 0;
    /// The one that the true rate calls for.
    double right_period = 0;
    /// The end of the period that it did most harm to, or 0 if none was loaded.
    Picoseconds harmed_until = 0;
};

/// The driver's reading of a counter, where it was wrong by whole wraps.
struct Misreading {
    /// Since the command started.
    Picoseconds when = 0;
    u32 cpu = 0;
    bool for_overflow = false;
    i64 growth = 0;
    u64 true_growth = 0;
};

/// How often something happened, and the case that weighed most.
template <typename Case>
struct Cases {
    u64 count = 0;
    Case worst;
    double worst_weight = 0;

    void add(const Case& added, double weight) {
        if (++count == 1 || weight > worst_weight) {
            worst = added;
            worst_weight = weight;
        }
    }
};

/// Where one event's missing samples went. A negative amount is samples too many.
struct Ledger {
    struct Entry {
        double samples = 0;
        Cases<Incident> incidents;
    };

    struct BiasEntry {
        double samples = 0;
        Cases<Estimate> estimates;
    };

    /// They add up to the expected samples less the delivered ones.
    std::array<Entry, loss_labels.size()> entries;
    /// In frequency mode, they add up to the entry for periods that were too long.
    std::array<BiasEntry, bias_labels.size()> biases;
    /// The part of the entry for throttling that began after the CPU had stopped its tick. Each incident
    /// lasted from the CPU's last tick to the throttle.
    Entry throttled_without_tick;

    // What is missing from the count, in events.
    i64 miscounted_events = 0;
    /// In wraps that no interrupt told of.
    i64 unseen_events = 0;
    u64 paused_events = 0;
    /// On CPUs whose PMU the kernel does not use.
    u64 events_without_pmu = 0;
    Cases<Misreading> misreadings;
    /// The times that it found no counter.
    u64 waits = 0;

    /// The samples too many, over the entries and, in frequency mode, the parts of the one for periods. The
    /// samples lost are the missing ones plus these.
    double gained() const {
        double sum = 0;
        double of_no_bias = (*this)[Loss::period_too_long].samples;
        for (const BiasEntry& bias : biases) {
            sum -= std::min(0.0, bias.samples);
            of_no_bias -= bias.samples;
        }
        for (const Entry& entry : entries) {
            sum -= std::min(0.0, &entry == &(*this)[Loss::period_too_long] ? of_no_bias : entry.samples);
        }
        return sum;
    }

    Entry& operator[](Loss loss) { return entries[static_cast<std::size_t>(loss)]; }
    const Entry& operator[](Loss loss) const { return entries[static_cast<std::size_t>(loss)]; }
    BiasEntry& operator[](Bias bias) { return biases[static_cast<std::size_t>(bias)]; }
    const BiasEntry& operator[](Bias bias) const { return biases[static_cast<std::size_t>(bias)]; }
};

}  // namespace pmusim
