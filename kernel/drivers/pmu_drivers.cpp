#include "kernel/drivers/pmu_drivers.hpp"

#include "kernel/drivers/armv7_pmu_driver.hpp"

namespace pmusim {

std::unique_ptr<PmuDriver> make_pmu_driver(const PmuDriverSettings& settings, const Platform::Pmu& pmu) {
    return std::make_unique<Armv7PmuDriver>(settings, pmu);
}

}  // namespace pmusim
