#pragma once

#include <optional>

#include "base/random.hpp"
#include "base/register_socket.hpp"

namespace pmusim {

/// The OMAP4's defect. The bus sees a copy of the count, which an edge refreshes only while the bus's clock
/// domain is awake.
struct StaleReadSettings {
    bool enabled = false;
    /// That a read which wakes the domain gets the old copy, as reads then do until the next edge.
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

/// A read-only 32-bit count of clock edges since reset, such as the OMAP's 32 kHz synchronisation counter or
/// the Versatile Express's 24 MHz counter.
class FreeRunningCounter final : public sc_core::sc_module {
public:
    static constexpr u32 window_size = 0x1000;

    FreeRunningCounter(const sc_core::sc_module_name& name, const FreeRunningCounterSettings& settings);

    RegisterSocket& socket() { return socket_; }
    /// How many reads gave less than the true count.
    u64 stale_reads() const { return stale_reads_; }

private:
    u64 read_count();
    u64 read_copy(Picoseconds now);

    Clock clock_;
    StaleReadSettings defect_;
    Random random_;
    Picoseconds last_read_ = 0;
    u64 copy_ = 0;
    /// The true count when the domain woke with an old copy, until an edge refreshes it.
    std::optional<u64> woke_stale_at_;
    u64 stale_reads_ = 0;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
};

}  // namespace pmusim
