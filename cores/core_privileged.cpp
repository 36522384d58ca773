// What a core does only for privileged code.

#include "cores/core.hpp"

namespace pmusim {

std::optional<Trap> Core::step_with_devices(DeviceAccess& devices) {
    const u64 cycles_before = totals().sum(set_of(Event::cycles));
    engine_.data_port().set_devices(&devices);
    const std::optional<Trap> trap = engine_.step();
    engine_.data_port().set_devices(nullptr);
    cycle_ += totals().sum(set_of(Event::cycles)) - cycles_before;
    return trap;
}

void Core::stall_for(Picoseconds time) {
    stall(clock_.tick_from(time));
}

void Core::change_flow(EventSet events) {
    for_each_bit(events, [&](unsigned event) { ++engine_.totals().at(level()).counts[event]; });
    stall(std::max(refill_cycles_, 1U));
}

void Core::stall(u64 cycles) {
    EventCounts& counts = engine_.totals().at(level());
    counts[Event::cycles] += cycles;
    counts[Event::empty_cycles] += cycles;
    cycle_ += cycles;
    let_counters_catch_up(level());
}

}  // namespace pmusim
