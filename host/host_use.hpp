#pragma once

#include "base/bits.hpp"

namespace pmusim {

/// These are the limits on a run's use of the host's memory and disk.
struct HostLimits {
    /// The board's RAM does not count toward this limit.
    u64 memory_bytes = ~u64{0};
    /// This limit covers what the guest and pmusim together write to files.
    u64 written_bytes = ~u64{0};
};

/// Keeps a guest that never stops from filling the host's memory or disk. A process makes one run, and so has
/// one of these.
class HostUse {
public:
    static HostUse& of_this_process();

    /// Sets the limits at the start of a run. `ram_bytes` is the size of the board's RAM.
    void set_limits(const HostLimits& limits, u64 ram_bytes);

    void count_written(u64 bytes);
    /// Returns how many more bytes may be written.
    u64 room_to_write() const;
    /// Notes that a file which is held in the host's memory has changed its size.
    void count_memory_file(u64 old_bytes, u64 new_bytes);

    /// Throws an Error that names the setting if the bytes written, or the files held in memory, exceed their
    /// limit.
    void check_files() const;
    /// Does what check_files() does, and also checks the memory of the process, which costs a system call.
    void check_all() const;

private:
    void check_memory(u64 bytes) const;

    HostLimits limits_;
    u64 ram_bytes_ = 0;
    u64 peak_at_start_ = 0;
    u64 written_bytes_ = 0;
    u64 memory_file_bytes_ = 0;
};

}  // namespace pmusim
