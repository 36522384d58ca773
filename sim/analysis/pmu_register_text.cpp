#include "sim/analysis/pmu_register_text.hpp"

#include <fmt/format.h>

#include "pmu/mips_pmu_registers.hpp"
#include "pmu/pmuv3_registers.hpp"
#include "sim/analysis/wording.hpp"

namespace pmusim {
namespace {

std::string counters_text(u64 mask) {
    std::vector<std::string> names;
    for_each_bit(mask, [&](unsigned counter) {
        names.push_back(counter == armv7_pmu::cycle_counter ? "the cycle counter"
                                                            : fmt::format("counter {}", counter));
    });
    return names.empty() ? "no counter" : fmt::format("{}", fmt::join(names, ", "));
}

std::string arm_control_text(u64 control) {
    using namespace armv7_pmu;
    return fmt::format("counting is {} (E); {} (N){}{}; implementer {:#04x}, ID code {:#04x}",
                       (control & PMCR_E) != 0 ? "enabled" : "disabled",
                       counted(PMCR_N.of(control), "event counter"),
                       (control & PMCR_D) != 0 ? "; every 64th cycle counts (D)" : "",
                       (control & pmuv3::PMCR_LC) != 0 ? "; the cycle counter overflows at 64 bits (LC)" : "",
                       PMCR_IMP.of(control), PMCR_IDCODE.of(control));
}

std::string mips_control_text(u64 control) {
    using namespace mips_pmu;
    std::vector<std::string_view> modes;
    for (const auto& [mask, mode] : {std::pair{PerfCtl_U, "user (U)"},
                                     {PerfCtl_S, "supervisor (S)"},
                                     {PerfCtl_K, "kernel (K)"},
                                     {PerfCtl_EXL, "exception (EXL)"}}) {
        if ((control & mask) != 0) {
            modes.emplace_back(mode);
        }
    }
    return fmt::format("event {}; {}; its interrupt is {} (IE); {} bits (W){}", PerfCtl_Event.of(control),
                       modes.empty() ? "it counts in no mode"
                                     : fmt::format("it counts in the modes {}", fmt::join(modes, ", ")),
                       (control & PerfCtl_IE) != 0 ? "enabled" : "disabled",
                       counter_bits((control & PerfCtl_W) != 0),
                       (control & PerfCtl_M) != 0 ? "; another counter follows (M)" : "");
}

/// A MIPS counter interrupts when its top bit is set, and an ARM counter when it wraps.
unsigned overflow_bits(PmuArchitecture architecture, const RegisterValue& count) {
    return architecture == PmuArchitecture::mips ? count.bits - 1 : count.bits;
}

}  // namespace

u64 events_until_overflow(PmuArchitecture architecture, const RegisterValue& count) {
    return (~count.value & low_mask(overflow_bits(architecture, count))) + 1;
}

std::string overflowed_count_text(PmuArchitecture architecture, const RegisterValue& count) {
    const unsigned bits = overflow_bits(architecture, count);
    return fmt::format("{}, and {} counted since",
                       bits < count.bits ? fmt::format("bit {} is set", bits) : "it has wrapped",
                       counted(count.value & low_mask(bits), "event"));
}

std::string interrupt_register_text(const RegisterValue& value) {
    if (value.name.starts_with("PMOVS")) {
        return "the overflow flag is set for " + counters_text(value.value);
    }
    if (value.name.starts_with("PMINTEN")) {
        return "the interrupt is enabled for " + counters_text(value.value);
    }
    return value.name.starts_with("PMCR") ? arm_control_text(value.value) : mips_control_text(value.value);
}

}  // namespace pmusim
