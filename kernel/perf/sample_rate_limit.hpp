#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "kernel/common/journal.hpp"
#include "kernel/common/settings.hpp"

namespace pmusim {

/// Limits the overflows that an event may have in one tick. If the PMU's interrupt would take more than its
/// share of a CPU at that rate, the limit falls, for all CPUs and for good. Models Linux's sysctls
/// `perf_event_max_sample_rate` and `perf_cpu_time_max_percent`.
class SampleRateLimit {
public:
    SampleRateLimit(const KernelSettings& settings, unsigned cpu_count)
        : hz_(settings.tick.hz),
          share_of_tick_(settings.tick.period() / whole_percent * settings.perf.cpu_time_max_percent),
          allowed_(nanoseconds_per_second / settings.perf.max_sample_rate *
                   settings.perf.cpu_time_max_percent / whole_percent),
          rate_(settings.perf.max_sample_rate),
          decaying_sums_(cpu_count) {}

    u64 rate() const { return rate_; }
    /// Models Linux's `max_samples_per_tick`.
    u64 per_tick() const { return divide_rounding_up(rate_, hz_); }
    u64 per_tick_rounded_down() const { return rate_ / hz_; }
    /// Returns whether slow interrupts can lower the limit.
    bool adapts() const { return allowed_ != 0; }

    /// Adds an interrupt to the CPU's running average, and returns a record if that lowers the limit. Models
    /// Linux's `perf_sample_event_took`.
    std::optional<record::SampleRateLowered> interrupt_took(unsigned cpu, Nanoseconds duration) {
        constexpr u64 averaged_interrupts = 128;
        constexpr u64 margin_divisor = 4;
        Nanoseconds& sum = decaying_sums_[cpu];
        sum = sum - sum / averaged_interrupts + duration;
        const Nanoseconds average = sum / averaged_interrupts;
        if (average <= allowed_) {
            return std::nullopt;
        }
        const Nanoseconds exceeded = allowed_;
        allowed_ = average + average / margin_divisor;
        rate_ = std::max<u64>(1, share_of_tick_ / allowed_) * hz_;
        return record::SampleRateLowered{average, exceeded, rate_};
    }

private:
    static constexpr u64 whole_percent = 100;

    u64 hz_;
    Nanoseconds share_of_tick_;
    Nanoseconds allowed_;
    u64 rate_;
    std::vector<Nanoseconds> decaying_sums_;
};

}  // namespace pmusim
