#pragma once

#include <memory>

#include "kernel/perf/event_driver.hpp"
#include "kernel/platform.hpp"
#include "kernel/settings.hpp"

namespace pmusim {

std::unique_ptr<PmuDriver> make_pmu_driver(const PmuDriverSettings& settings, const Platform::Pmu& pmu);

}  // namespace pmusim
