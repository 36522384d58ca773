// The names of the registers that each PMU shows to an instrument.

#include <fmt/format.h>

#include "pmu/arm_pmu.hpp"
#include "pmu/armv7_pmu_registers.hpp"
#include "pmu/mips_pmu.hpp"

namespace pmusim {

RegisterValue ArmPmu::count_register(unsigned counter) const {
    const bool is_cycle_counter = counter == armv7_pmu::cycle_counter;
    const char* suffix = settings_.version3 ? "_EL0" : "";
    return {
        is_cycle_counter ? fmt::format("PMCCNTR{}", suffix) : fmt::format("PMEVCNTR{}{}", counter, suffix),
        bank_.value(counter), bank_.width(counter)};
}

std::vector<RegisterValue> ArmPmu::interrupt_registers(unsigned /*counter*/) const {
    const bool version3 = settings_.version3;
    return {{version3 ? "PMOVSCLR_EL0" : "PMOVSR", bank_.overflows()},
            {version3 ? "PMINTENSET_EL1" : "PMINTENSET", interrupt_enabled_},
            {version3 ? "PMCR_EL0" : "PMCR", read_control()}};
}

std::vector<RegisterValue> ArmPmu::all_registers() const {
    const bool version3 = settings_.version3;
    const auto named = [&](std::string_view name, unsigned level) {
        return version3 ? fmt::format("{}_EL{}", name, level) : std::string(name);
    };
    std::vector<RegisterValue> values = {{named("PMCR", 0), read_control()},
                                         {named("PMCNTENSET", 0), enabled_},
                                         {named("PMINTENSET", 1), interrupt_enabled_},
                                         {version3 ? "PMOVSCLR_EL0" : "PMOVSR", bank_.overflows()},
                                         {named("PMUSERENR", 0), user_enable_},
                                         {named("PMSELR", 0), selected_}};
    for_each_bit(all_counters(), [&](unsigned counter) {
        if (has_type(counter)) {
            const bool is_cycle_counter = counter == armv7_pmu::cycle_counter;
            values.push_back({named(is_cycle_counter ? "PMCCFILTR" : fmt::format("PMEVTYPER{}", counter), 0),
                              types_[counter]});
        }
        values.emplace_back(count_register(counter)).value = bank_.present_value(counter);
    });
    return values;
}

RegisterValue MipsPmu::count_register(unsigned counter) const {
    return {fmt::format("PerfCnt{}", counter), bank_.value(counter), width_};
}

std::vector<RegisterValue> MipsPmu::interrupt_registers(unsigned counter) const {
    return {{fmt::format("PerfCtl{}", counter), read_control(counter)}};
}

std::vector<RegisterValue> MipsPmu::all_registers() const {
    std::vector<RegisterValue> values;
    for_each_bit(all_counters(), [&](unsigned counter) {
        values.push_back(interrupt_registers(counter).front());
        values.emplace_back(count_register(counter)).value = bank_.present_value(counter);
    });
    return values;
}

}  // namespace pmusim
