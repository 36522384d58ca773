#include "process/perf/refusal.hpp"

#include <cstring>

#include "base/log.hpp"

namespace pmusim::process {

void refuse_event(Call& call, const Refusal& refusal) {
    PMUSIM_LOG_ON(call.cpu.processor(), perf, info, "task {} is refused an event with {}: {}",
                  call.task.id.tid, strerrorname_np(refusal.error), refusal.reason);
    // Each reason is shown only once, because libraries probe for dozens of events.
    if (call.globals.reported_refusals.insert(refusal.reason).second) {
        tell_user("perf_event_open gave {} {}: {}", call.task.name, strerrorname_np(refusal.error),
                  refusal.reason);
    }
    throw SystemCallError(refusal.error);
}

}  // namespace pmusim::process
