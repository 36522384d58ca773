#include "kernel/drivers/arm_pmu_driver.hpp"
#include "kernel/drivers/pmu_drivers.hpp"
#include "pmu/armv7_pmu_registers.hpp"

namespace pmusim {
namespace {

using namespace armv7_pmu;

/// Selects the counter, unless it is the cycle counter, and returns the register that holds its count. Models
/// Linux's `armv7_pmnc_select_counter`.
SystemRegister select(Processor& cpu, unsigned counter) {
    if (counter == cycle_counter) {
        return PMCCNTR;
    }
    cpu.write_system_register(PMSELR, counter);
    return PMXEVCNTR;
}

/// Models Linux's ARMv7 driver, arch/arm/kernel/perf_event_v7.c.
class Armv7PmuDriver final : public ArmPmuDriver {
public:
    Armv7PmuDriver(const PmuDriverSettings& settings, const Platform::Pmu& pmu)
        : ArmPmuDriver(settings, pmu,
                       {PMCR, PMCNTENSET, PMCNTENCLR, PMINTENSET, PMINTENCLR, PMOVSR, PMUSERENR}) {}

private:
    /// Models Linux's `armv7pmu_reset`.
    void reset(Processor& cpu) override {
        ArmPmuDriver::reset(cpu);
        open_to_user_mode(cpu);
    }

    /// Models Linux's `armpmu_map_raw_event`.
    u32 code_of_raw(u64 config) const override { return PMXEVTYPER_EVENT.of(config); }

    std::optional<EventSet> meaning_of_code(u32 code) const override {
        return code == cycle_counter_code ? set_of(Event::cycles) : ArmPmuDriver::meaning_of_code(code);
    }

    /// The Cortex-A8 and A9 have no event filter. Models the check for mode exclusion in Linux's
    /// `perf_try_init_event`.
    std::optional<Refusal> check(const PerfEvent& event) const override {
        const EventAttributes& attributes = event.attributes;
        if (attributes.levels != Levels{} || attributes.exclude_hypervisor || attributes.exclude_idle ||
            attributes.exclude_guest || attributes.exclude_host) {
            return Refusal{EINVAL, pmu().name + " cannot count by privilege level; leave out :u and :k"};
        }
        return std::nullopt;
    }

    /// Models the default period that Linux's `__hw_perf_event_init` sets.
    u64 counting_period(const PerfEvent& /*event*/) const override { return settings().counting_period; }

    /// Models Linux's `armv7pmu_get_event_idx`.
    u32 choose_counters(const PerfEvent& event, u32 used) const override {
        const u32 available =
            (event.code == cycle_counter_code ? bit(cycle_counter) : event_counters()) & ~used;
        return available == 0 ? 0 : bit(std::countr_zero(available));
    }

    bool counts_long(const PerfEvent& /*event*/) const override { return false; }
    bool pauses_in_handler() const override { return false; }

    /// Models Linux's `armv7pmu_read_counter`.
    u64 read_count(Processor& cpu, const PerfEvent& event) const override {
        return cpu.read_system_register(select(cpu, event.counter()));
    }

    /// Models Linux's `armv7pmu_write_counter`.
    void write_count(Processor& cpu, const PerfEvent& event, u64 value) const override {
        cpu.write_system_register(select(cpu, event.counter()), value);
    }

    /// Models Linux's `armv7_pmnc_write_evtsel`.
    void write_type(Processor& cpu, const PerfEvent& event) const override {
        if (event.counter() != cycle_counter) {
            // write_count() has selected the counter.
            cpu.write_system_register(PMXEVTYPER, event.code);
        }
    }
};

}  // namespace

std::unique_ptr<PmuDriver> make_armv7_pmu_driver(const PmuDriverSettings& settings,
                                                 const Platform::Pmu& pmu) {
    return std::make_unique<Armv7PmuDriver>(settings, pmu);
}

}  // namespace pmusim
