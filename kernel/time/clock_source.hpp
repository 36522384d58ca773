#pragma once

#include <algorithm>

#include "cores/processor.hpp"
#include "kernel/common/platform.hpp"

namespace pmusim {

/// The kernel's only source of time is 32 bits of a free-running counter, which it extends in software. If
/// the counter is coarse or stale, so is everything built on it. Models Linux's `clocksource`.
class ClockSource {
public:
    explicit ClockSource(const Platform::Counter& counter) : counter_(counter) {}

    /// Returns the time since boot. Models Linux's `ktime_get`.
    Nanoseconds read(Processor& cpu) {
        const u32 count = counter_.system_register ? cpu.read_system_register(*counter_.system_register)
                                                   : cpu.read_device(counter_.address);
        // Another CPU may have read a later count while this read was under way.
        const auto elapsed = static_cast<i32>(count - static_cast<u32>(latest_));
        const u64 extended = latest_ + elapsed;
        const Nanoseconds time = to_nanoseconds(extended);
        latest_ = std::max(latest_, extended);
        latest_time_ = std::max(latest_time_, time);
        return time;
    }

    /// Returns the latest time that read() has given.
    Nanoseconds latest() const { return latest_time_; }

    /// Returns the longest time between two reads that is sure not to miss a wrap. Models Linux's
    /// `timekeeping_max_deferment`.
    Nanoseconds longest_gap() const {
        constexpr u64 quarter_range = bit(30);
        return to_nanoseconds(quarter_range);
    }

private:
    Nanoseconds to_nanoseconds(u64 count) const { return scale(count, nanoseconds_per_second, counter_.hz); }

    Platform::Counter counter_;
    u64 latest_ = 0;
    Nanoseconds latest_time_ = 0;
};

}  // namespace pmusim
