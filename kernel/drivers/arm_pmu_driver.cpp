#include "kernel/drivers/arm_pmu_driver.hpp"

#include <algorithm>
#include <utility>

#include "kernel/drivers/cti_driver.hpp"
#include "kernel/perf/event_context.hpp"
#include "pmu/armv7_pmu_registers.hpp"

namespace pmusim {

using namespace armv7_pmu;

ArmPmuDriver::ArmPmuDriver(PmuDriverSettings settings, Platform::Pmu pmu, const ControlRegisters& registers)
    : CounterDriver(std::move(settings), std::move(pmu)), registers_(registers) {}

void ArmPmuDriver::reset(Processor& cpu) {
    event_counters_ = low_mask(PMCR_N.of(cpu.read_system_register(registers_.control)));
    for (const SystemRegister clearing :
         {registers_.enable_clear, registers_.interrupt_clear, registers_.overflow_clear}) {
        cpu.write_system_register(clearing, low_mask(word_bits));
    }
    cpu.write_system_register(registers_.control, PMCR_P | PMCR_C);
    if (settings().cti_setup == PmuDriverSettings::CtiSetup::at_boot) {
        set_up_cti_once(cpu);
    }
}

// The driver leaves out disabled events, so a group with a disabled leader can be too large ever to count.
bool ArmPmuDriver::accepts_group(std::span<PerfEvent* const> members) const {
    std::vector<PerfEvent*> counted;
    std::ranges::copy_if(members, std::back_inserter(counted), [&](const PerfEvent* event) {
        const bool is_on =
            event == members.back() ? !event->attributes.disabled : event->enabled && !has_failed(*event);
        return is_on || event->attributes.enable_on_exec;
    });
    return has_room(counted, std::nullopt);
}

void ArmPmuDriver::open_to_user_mode(Processor& cpu) {
    if (pmu().user_access && !test_bit(opened_to_user_mode_, cpu.index())) {
        opened_to_user_mode_ |= bit(cpu.index());
        cpu.write_system_register(registers_.user_enable, PMUSERENR_EN);
        cpu.write_system_register(registers_.enable_set, bit(cycle_counter));
        set_master_enable(cpu, true);
    }
}

void ArmPmuDriver::set_up_cti_once(Processor& cpu) {
    if (!pmu().cti_routes.empty() && !test_bit(ctis_set_up_, cpu.index())) {
        ctis_set_up_ |= bit(cpu.index());
        open_cti_route(cpu, pmu().cti_routes[cpu.index()]);
    }
}

void ArmPmuDriver::set_master_enable(Processor& cpu, bool enabled) const {
    const u64 control = cpu.read_system_register(registers_.control) & ~u64{PMCR_E};
    cpu.write_system_register(registers_.control, control | (enabled ? PMCR_E : 0));
}

void ArmPmuDriver::pause(CpuServices& cpu) {
    set_master_enable(cpu.processor(), false);
    note_paused(cpu, true);
}

void ArmPmuDriver::resume(CpuServices& cpu) {
    if (counters_of(cpu.processor()).used != 0 || pmu().user_access) {
        set_master_enable(cpu.processor(), true);
        note_paused(cpu, false);
    }
}

void ArmPmuDriver::enable(Processor& cpu, const PerfEvent& event) {
    write_type(cpu, event);
    set_up_cti_once(cpu);
    cpu.write_system_register(registers_.interrupt_set, bit(event.counter()));
    cpu.write_system_register(registers_.enable_set, event.counters);
}

void ArmPmuDriver::disable(Processor& cpu, const PerfEvent& event) {
    cpu.write_system_register(registers_.enable_clear, event.counters);
    cpu.write_system_register(registers_.interrupt_clear, event.counters);
    if (settings().disable_clears_overflow) {
        cpu.write_system_register(registers_.overflow_clear, event.counters);
    }
}

void ArmPmuDriver::load(Processor& cpu, PerfEvent& event) {
    const bool is_long = counts_long(event);
    const u64 start =
        -std::min(static_cast<u64>(event.period_left), is_long ? longest_period : settings().period_cap);
    event.previous_reading = start & low_mask(is_long ? long_bits : word_bits);
    // A 64-bit counter that serves a 32-bit event gets ones in its upper half, so it overflows when its lower
    // half does.
    write_count(cpu, event, start);
}

u64 ArmPmuDriver::read_growth(Processor& cpu, PerfEvent& event, bool flagged_overflow) {
    const bool is_long = counts_long(event);
    const u64 reading = read_count(cpu, event) & low_mask(is_long ? long_bits : word_bits);
    const u64 difference = reading - std::exchange(event.previous_reading, reading);
    if (is_long) {
        return difference;
    }
    // With this defect, only the interrupt handler allows for a wrap, and it always does. If the tick reads
    // the counter first after a wrap, it adds 2^32 too little, and the pending interrupt then adds 2^32 too
    // much.
    if (settings().wrap_miscount) {
        return difference + (flagged_overflow ? bit(word_bits) : 0);
    }
    return settings().signed_difference ? sign_extend(difference, word_bits)
                                        : difference & low_mask(word_bits);
}

bool ArmPmuDriver::handle_interrupt(CpuServices& cpu, OverflowHandler& handler) {
    Processor& processor = cpu.processor();
    if (!pmu().cti_routes.empty()) {
        acknowledge_cti(processor, pmu().cti_routes[processor.index()]);
    }
    cpu.run(Routine::pmu_interrupt);
    const auto flags = static_cast<u32>(processor.read_system_register(registers_.overflow_clear));
    processor.write_system_register(registers_.overflow_clear, flags);
    if (flags == 0) {
        return false;
    }

    if (pauses_in_handler()) {
        pause(cpu);
    }
    // Linux handles the cycle counter first, and rotating the flags by one brings its flag to the front.
    const auto& events = counters_of(processor).events;
    for_each_bit(std::rotl(flags, 1), [&](unsigned position) {
        if (PerfEvent* event = events[(position + cycle_counter) % events.size()]) {
            handle_overflow(cpu, *event, handler);
        }
    });
    if (pauses_in_handler()) {
        resume(cpu);
    }
    return true;
}

}  // namespace pmusim
