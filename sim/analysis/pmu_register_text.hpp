#pragma once

#include "kernel/common/settings.hpp"
#include "pmu/inspection.hpp"

namespace pmusim {

/// How many more events make a counter that holds `count` request its interrupt. It is 0 for a whole range of
/// 64 bits.
u64 events_until_overflow(PmuArchitecture architecture, const RegisterValue& count);

/// What a counter holds just after it has overflowed, in words.
std::string overflowed_count_text(PmuArchitecture architecture, const RegisterValue& count);

/// The fields of one of InspectablePmu::interrupt_registers(), in words.
std::string interrupt_register_text(const RegisterValue& value);

}  // namespace pmusim
