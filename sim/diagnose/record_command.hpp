#pragma once

#include <optional>

#include "sim/diagnose/recording.hpp"

namespace pmusim::diagnose {

/// This is what the command line in a recording asked for.
struct RecordCommand {
    /// The other members are set only for `record`, since commands such as `perf sched` choose for
    /// themselves.
    bool is_record = false;
    /// Commands such as `perf inject` make a file from another, whose samples need not be the kernel's.
    bool rewrites_a_file = false;
    bool watches_cpus = false;
    bool names_clock_event = false;
    /// This is true if it gives a period or a frequency in any way, and `frequency` is set for a plain -F.
    bool sets_rate = false;
    std::optional<u64> frequency;
};

RecordCommand command_of(const Recording& recording);

}  // namespace pmusim::diagnose
