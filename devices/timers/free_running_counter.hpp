#pragma once

#include <optional>

#include "base/random.hpp"
#include "base/register_socket.hpp"

namespace pmusim {

/// Configures a defect of the OMAP4's 32 kHz counter. The bus reads a copy of the count, which a tick
/// refreshes only while the bus's clock domain is awake.
struct StaleReadSettings {
    bool enabled = false;
    /// With this probability, a read that wakes the domain gets the old copy. So do later reads, until the
    /// next tick.
    Probability probability;
    /// The domain sleeps this long after the last read.
    Picoseconds idle_time = 0;
    u64 seed = 0;
};

struct FreeRunningCounterSettings {
    u64 hz = 0;
    u32 count_offset = 0;
    StaleReadSettings stale_reads;
};

/// Models a read-only 32-bit count of clock ticks since reset, such as the OMAP's 32 kHz synchronisation
/// counter or the Versatile Express's 24 MHz counter.
class FreeRunningCounter final : public sc_core::sc_module {
public:
    static constexpr u32 window_size = 0x1000;

    FreeRunningCounter(const sc_core::sc_module_name& name, const FreeRunningCounterSettings& settings);

    RegisterSocket& socket() { return socket_; }
    /// Returns how many reads gave less than the true count.
    u64 stale_reads() const { return stale_reads_; }

private:
    u64 read_count();
    u64 read_copy(Picoseconds now);

    Clock clock_;
    StaleReadSettings defect_;
    Random random_;
    Picoseconds last_read_ = 0;
    u64 copy_ = 0;
    /// If the domain woke with an old copy and no tick has refreshed it since, this is the true count at the
    /// wake-up.
    std::optional<u64> woke_stale_at_;
    u64 stale_reads_ = 0;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
};

}  // namespace pmusim
