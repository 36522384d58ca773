#include "devices/timers/free_running_counter.hpp"

#include "base/error.hpp"

namespace pmusim {

FreeRunningCounter::FreeRunningCounter(const sc_core::sc_module_name& name,
                                       const FreeRunningCounterSettings& settings)
    : sc_module(name),
      clock_(settings.hz),
      defect_(settings.stale_reads),
      random_(settings.stale_reads.seed, "stale counter reads"),
      table_({Subsystem::bus, basename()}, window_size,
             {{.name = "COUNT",
               .offset = settings.count_offset,
               .read_has_side_effect = true,
               .read = [this](const RegisterAccess&) { return static_cast<u32>(read_count()); }}}) {
    if (settings.hz == 0) {
        throw Error("the clock of {} must be faster than 0 Hz", basename());
    }
}

u64 FreeRunningCounter::read_count() {
    const Picoseconds now = systemc_now();
    return defect_.enabled ? read_copy(now) : clock_.tick_at(now);
}

u64 FreeRunningCounter::read_copy(Picoseconds now) {
    const u64 count = clock_.tick_at(now);
    const bool asleep = now - last_read_ >= defect_.idle_time;
    const u64 count_when_last_awake = asleep ? clock_.tick_at(last_read_ + defect_.idle_time) : count;
    last_read_ = now;

    // A domain that woke with an old copy and slept again before any tick still holds that copy.
    if (woke_stale_at_ != count_when_last_awake) {
        copy_ = count_when_last_awake;
        woke_stale_at_.reset();
    }
    if (asleep && woke_stale_at_ != count) {
        if (random_.happens(defect_.probability)) {
            woke_stale_at_ = count;
        } else {
            woke_stale_at_.reset();
            copy_ = count;
        }
    }
    if (copy_ != count) {
        ++stale_reads_;
        PMUSIM_DEVICE_LOG(table_.log(), debug, "a stale read of the clock lags its count by {}",
                          count - copy_);
    }
    return copy_;
}

}  // namespace pmusim
