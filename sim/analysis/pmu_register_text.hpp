#pragma once

#include "kernel/common/settings.hpp"
#include "pmu/inspection.hpp"

namespace pmusim {

/// Returns how many more events a counter that holds `count` needs to request its interrupt. The result is 0
/// if that is 2^64.
u64 events_until_overflow(PmuArchitecture architecture, const RegisterValue& count);

/// Describes what a counter holds just after it has overflowed.
std::string overflowed_count_text(PmuArchitecture architecture, const RegisterValue& count);

/// Describes the fields of one of InspectablePmu::interrupt_registers().
std::string interrupt_register_text(const RegisterValue& value);

}  // namespace pmusim
