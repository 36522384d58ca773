#pragma once

#include "base/bits.hpp"

namespace pmusim {

/// What a run may take of the host.
struct HostLimits {
    /// Besides the board's RAM.
    u64 memory_bytes = ~u64{0};
    /// To files, by the guest and by pmusim together.
    u64 written_bytes = ~u64{0};
};

/// Keeps a guest that never stops from filling the host's memory or disk. A process makes one run, and so has
/// one of these.
class HostUse {
public:
    static HostUse& of_this_process();

    /// When the run starts. `ram_bytes` is the size of the board's RAM.
    void set_limits(const HostLimits& limits, u64 ram_bytes);

    void count_written(u64 bytes);
    /// How many more bytes may be written.
    u64 room_to_write() const;
    /// A file in memory has gone from one size to another.
    void count_memory_file(u64 old_bytes, u64 new_bytes);

    /// Throws an Error that names the setting, once what has been counted is past its limit.
    void check_files() const;
    /// The same, and for the memory of the process too, which takes a system call.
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
