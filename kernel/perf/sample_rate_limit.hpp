#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "kernel/common/journal.hpp"
#include "kernel/common/settings.hpp"

namespace pmusim {

/// How many overflows an event may have in a tick. If the PMU's interrupt would take more than its share of a
/// CPU at that rate, the limit falls, for all CPUs and for good.
class SampleRateLimit {
public:
    SampleRateLimit(const KernelSettings& settings, unsigned cpu_count)
        : hz_(settings.tick.hz),
          share_of_tick_(settings.tick.period() / whole * settings.perf.cpu_time_max_percent),
          allowed_(nanoseconds_per_second / settings.perf.max_sample_rate *
                   settings.perf.cpu_time_max_percent / whole),
          rate_(settings.perf.max_sample_rate),
          decaying_sums_(cpu_count) {}

    u64 rate() const { return rate_; }
    u64 per_tick() const { return divide_rounding_up(rate_, hz_); }
    u64 per_tick_rounded_down() const { return rate_ / hz_; }
    bool adapts() const { return allowed_ != 0; }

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
    static constexpr u64 whole = 100;  // per cent

    u64 hz_;
    Nanoseconds share_of_tick_;
    Nanoseconds allowed_;
    u64 rate_;
    std::vector<Nanoseconds> decaying_sums_;
};

}  // namespace pmusim
