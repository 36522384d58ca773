#include "sim/board/pmu_factory.hpp"

#include "pmu/arm_pmu.hpp"
#include "pmu/mips_pmu.hpp"
#include "pmu/pmuv3_registers.hpp"

namespace pmusim {
namespace {

OverflowErrataSettings errata_settings(const PmuDescription::Errata& errata) {
    const u32 hit_by_any_write = errata.cp15_write_loses_overflow ? ~u32{0} : 0;
    const u32 event_counters = low_mask(armv7_pmu::cycle_counter);
    return {
        .hit_by_pmu_writes = hit_by_any_write | (errata.event_counter_loses_overflow ? event_counters : 0),
        .hit_by_system_calls = hit_by_any_write,
        .window_cycles = errata.window_cycles};
}

ArmPmuSettings arm_settings(const PmuDescription& description, Levels permitted) {
    ArmPmuSettings settings{.version3 = description.architecture == PmuArchitecture::pmuv3,
                            .counters = description.counters,
                            .idcode = description.idcode,
                            .events = description.modelled_events(),
                            .permitted = permitted,
                            .errata = errata_settings(description.errata)};
    for (const PmuEvent& event : description.events) {
        settings.common_events |= event.code < pmuv3::common_events ? bit(event.code) : 0;
    }
    return settings;
}

template <typename Pmu>
PmuPorts ports_of(const std::shared_ptr<Pmu>& pmu) {
    return {pmu, *pmu, *pmu, pmu->irq()};
}

}  // namespace

PmuPorts make_pmu(const std::string& name, const EventSource& source, const PmuDescription& description,
                  unsigned cpu, Levels permitted) {
    if (description.architecture == PmuArchitecture::mips) {
        const MipsPmuSettings settings{description.counters, description.wide, description.even_odd,
                                       description.modelled_events()};
        return ports_of(std::make_shared<MipsPmu>(name.c_str(), source, settings, cpu));
    }
    const auto pmu =
        std::make_shared<ArmPmu>(name.c_str(), source, arm_settings(description, permitted), cpu);
    PmuPorts ports = ports_of(pmu);
    ports.lose_state = [pmu] { pmu->reset(); };
    return ports;
}

}  // namespace pmusim
