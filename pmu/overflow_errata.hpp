#pragma once

#include "base/event_source.hpp"

namespace pmusim {

struct OverflowErrataSettings {
    /// The counters whose flag is lost if they wrap during a write to a register of the PMU.
    u32 hit_by_pmu_writes = 0;
    /// The same for the write to the system control register with which a kernel enters a system call.
    u32 hit_by_system_calls = 0;
    /// How long such a write lasts.
    u64 window_cycles = 0;
};

/// Errata by which an overflow that coincides with a coprocessor write sets no flag. The count stays right.
class OverflowErrata {
public:
    OverflowErrata(const EventSource& source, OverflowErrataSettings settings)
        : source_(source), settings_(settings) {}

    /// A register of the PMU is written now, and `counters` run through the write.
    void note_pmu_write(u32 counters) {
        if (settings_.hit_by_pmu_writes != 0) {
            exposed_ = counters & settings_.hit_by_pmu_writes;
            written_at_ = total(Event::cycles);
        }
    }

    /// The counters that lose an overflow that happens now. To be asked at each catch-up.
    u32 exposed_now() {
        if ((settings_.hit_by_pmu_writes | settings_.hit_by_system_calls) == 0) {
            return 0;
        }
        // A core catches up as it leaves user mode, so the last catch-up was at the system call's entry.
        if (settings_.hit_by_system_calls != 0 && total(Event::system_calls) != system_calls_) {
            system_calls_ = total(Event::system_calls);
            exposed_ = settings_.hit_by_system_calls;
            written_at_ = asked_at_;
        }
        asked_at_ = total(Event::cycles);
        return asked_at_ - written_at_ <= settings_.window_cycles ? exposed_ : 0;
    }

private:
    u64 total(Event event) const { return source_.totals().sum(set_of(event)); }

    const EventSource& source_;
    OverflowErrataSettings settings_;
    u32 exposed_ = 0;
    u64 written_at_ = 0;
    u64 asked_at_ = 0;
    u64 system_calls_ = 0;
};

}  // namespace pmusim
