#include "kernel/drivers/armv7_pmu_driver.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kernel/drivers/cti_driver.hpp"
#include "pmu/armv7_pmu_registers.hpp"

namespace pmusim {

using namespace armv7_pmu;

namespace {

constexpr unsigned counter_bits = 32;
constexpr u64 all_counters = low_mask(counter_bits);

/// Selects the counter if it needs that, and returns the register that holds its count.
SystemRegister select(Processor& cpu, unsigned counter) {
    if (counter == cycle_counter) {
        return PMCCNTR;
    }
    cpu.write_system_register(PMSELR, counter);
    return PMXEVCNTR;
}

void set_master_enable(Processor& cpu, bool enabled) {
    const u64 control = cpu.read_system_register(PMCR) & ~u64{PMCR_E};
    cpu.write_system_register(PMCR, control | (enabled ? PMCR_E : 0));
}

}  // namespace

Armv7PmuDriver::Armv7PmuDriver(PmuDriverSettings settings, Platform::Pmu pmu)
    : settings_(std::move(settings)), pmu_(std::move(pmu)), counters_(pmu_.interrupts.size()) {}

void Armv7PmuDriver::start_cpu(CpuServices& cpu) {
    Processor& processor = cpu.processor();
    event_counters_ = PMCR_N.of(processor.read_system_register(PMCR));
    for (const SystemRegister clearing : {PMCNTENCLR, PMINTENCLR, PMOVSR}) {
        processor.write_system_register(clearing, all_counters);
    }
    processor.write_system_register(PMCR, PMCR_P | PMCR_C);
    if (!pmu_.cti_routes.empty()) {
        open_cti_route(processor, pmu_.cti_routes[processor.index()]);
    }
}

std::optional<Refusal> Armv7PmuDriver::open(PerfEvent& event) {
    const EventAttributes& attributes = event.attributes;
    if (attributes.type == EventAttributes::Type::raw) {
        event.code = PMXEVTYPER_EVENT.of(attributes.config);
    } else if (const auto mapped = settings_.event_map.find({attributes.type, attributes.config});
               mapped != settings_.event_map.end()) {
        event.code = mapped->second;
    } else {
        return fmt::format("this kernel maps it to no event of {}; see 'pmusim list events'", pmu_.name);
    }
    if (event.code != cycle_counter_code && !pmu_.modelled_events.contains(event.code)) {
        return fmt::format("pmusim models no event {:#04x} of {}; see 'pmusim list events'", event.code,
                           pmu_.name);
    }
    if (attributes.levels != Levels{}) {
        return fmt::format("{} cannot count by privilege level; leave out :u and :k", pmu_.name);
    }
    if (!attributes.samples()) {
        event.period = event.last_period = settings_.counting_period;
        event.period_left = static_cast<i64>(event.period);
    }
    return std::nullopt;
}

EventSet Armv7PmuDriver::meaning_of(const PerfEvent& event) const {
    return event.code == cycle_counter_code ? set_of(Event::cycles) : pmu_.modelled_events.at(event.code);
}

std::optional<unsigned> Armv7PmuDriver::free_counter(const PerfEvent& event, u32 used) const {
    const u64 suitable = event.code == cycle_counter_code ? bit(cycle_counter) : low_mask(event_counters_);
    const u64 available = suitable & ~u64{used};
    return available == 0 ? std::nullopt : std::optional<unsigned>(std::countr_zero(available));
}

bool Armv7PmuDriver::has_room(std::span<PerfEvent* const> events, std::optional<unsigned> cpu) const {
    u32 used = cpu ? counters_[*cpu].used : 0;
    for (const PerfEvent* event : events) {
        if (event->driver == this) {
            const std::optional<unsigned> counter = free_counter(*event, used);
            if (!counter) {
                return false;
            }
            used |= bit(*counter);
        }
    }
    return true;
}

void Armv7PmuDriver::add(CpuServices& cpu, PerfEvent& event) {
    Counters& counters = counters_of(cpu);
    event.counter = free_counter(event, counters.used).value();
    counters.used |= bit(event.counter);
    counters.events[event.counter] = &event;
    disable(cpu.processor(), event.counter);
    start(cpu, event);
}

void Armv7PmuDriver::remove(CpuServices& cpu, PerfEvent& event) {
    stop(cpu, event);
    Counters& counters = counters_of(cpu);
    counters.used &= ~bit(event.counter);
    counters.events[event.counter] = nullptr;
}

void Armv7PmuDriver::start(CpuServices& cpu, PerfEvent& event) {
    Processor& processor = cpu.processor();
    event.stopped = false;
    reload(processor, event);
    if (event.counter != cycle_counter) {
        processor.write_system_register(PMXEVTYPER, event.code);  // reload() selected the counter
    }
    processor.write_system_register(PMINTENSET, bit(event.counter));
    processor.write_system_register(PMCNTENSET, bit(event.counter));
}

void Armv7PmuDriver::stop(CpuServices& cpu, PerfEvent& event) {
    if (!event.stopped) {
        disable(cpu.processor(), event.counter);
        update(cpu.processor(), event, false);
        event.stopped = true;
    }
}

void Armv7PmuDriver::read(CpuServices& cpu, PerfEvent& event) {
    update(cpu.processor(), event, false);
}

void Armv7PmuDriver::pause(CpuServices& cpu) {
    set_master_enable(cpu.processor(), false);
}

void Armv7PmuDriver::resume(CpuServices& cpu) {
    if (counters_of(cpu).used != 0) {
        set_master_enable(cpu.processor(), true);
    }
}

void Armv7PmuDriver::disable(Processor& cpu, unsigned counter) const {
    cpu.write_system_register(PMCNTENCLR, bit(counter));
    cpu.write_system_register(PMINTENCLR, bit(counter));
    if (settings_.disable_clears_overflow) {
        cpu.write_system_register(PMOVSR, bit(counter));
    }
}

void Armv7PmuDriver::update(Processor& cpu, PerfEvent& event, bool flagged_overflow) const {
    const u64 reading = cpu.read_system_register(select(cpu, event.counter));
    const u64 difference = reading - event.previous_reading;
    // The defect: only the interrupt handler allows for a wrap, and it always does. A wrap that the tick
    // meets first is booked 2^32 too low, and the interrupt that is still pending then books 2^32 too much.
    const u64 events = settings_.wrap_miscount ? difference + (flagged_overflow ? bit(counter_bits) : 0)
                                               : difference & low_mask(counter_bits);
    event.previous_reading = reading;
    event.count += events;
    event.period_left -= static_cast<i64>(events);
}

bool Armv7PmuDriver::reload(Processor& cpu, PerfEvent& event) const {
    const bool period_ended = renew_period(event);
    const u64 until_overflow = std::min(static_cast<u64>(event.period_left), settings_.period_cap);
    event.previous_reading = bit(counter_bits) - until_overflow;
    cpu.write_system_register(select(cpu, event.counter), event.previous_reading);
    return period_ended;
}

bool Armv7PmuDriver::handle_interrupt(CpuServices& cpu, OverflowHandler& handler) {
    Processor& processor = cpu.processor();
    if (!pmu_.cti_routes.empty()) {
        acknowledge_cti(processor, pmu_.cti_routes[processor.index()]);
    }
    cpu.run(Routine::pmu_interrupt);
    const auto flags = static_cast<u32>(processor.read_system_register(PMOVSR));
    processor.write_system_register(PMOVSR, flags);

    // Rotating the flags by one brings the cycle counter's to the front.
    const Counters& counters = counters_of(cpu);
    for_each_bit(std::rotl(flags & counters.used, 1), [&](unsigned position) {
        service(cpu, *counters.events[(position + cycle_counter) % counters.events.size()], handler);
    });
    return flags != 0;
}

void Armv7PmuDriver::service(CpuServices& cpu, PerfEvent& event, OverflowHandler& handler) const {
    update(cpu.processor(), event, true);
    const u64 finished_period = event.last_period;
    if (reload(cpu.processor(), event) && !handler.overflowed(cpu, event, finished_period)) {
        disable(cpu.processor(), event.counter);
    }
}

}  // namespace pmusim
