#include "sim/board/pmu_factory.hpp"

#include "pmu/armv7_pmu.hpp"

namespace pmusim {

PmuPorts make_pmu(const std::string& name, const EventSource& source, const PmuDescription& description,
                  u64 /*seed*/) {
    const Armv7PmuSettings settings{.counters = description.counters,
                                    .idcode = description.idcode,
                                    .events = description.modelled_events()};
    const auto pmu = std::make_shared<Armv7Pmu>(name.c_str(), source, settings);
    return {pmu, *pmu, *pmu, pmu->irq()};
}

}  // namespace pmusim
