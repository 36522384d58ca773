#pragma once

#include <linux/perf_event.h>

#include "kernel/records/perf_attr.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process {

/// Reads a guest's perf_event_attr into the host's layout. Models Linux's `perf_copy_attr`, and throws the
/// error that Linux gives for invalid attributes. If they ask for a feature that is not modelled, it tells
/// the user and throws an error too.
perf_event_attr read_perf_attributes(Call& call, u64 address);

}  // namespace pmusim::process
