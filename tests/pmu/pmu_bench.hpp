#pragma once

#include <string>
#include <vector>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "base/system_registers.hpp"
#include "pmu/inspection.hpp"
#include "tests/pmu/manual_source.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {

/// Returns the registers as "NAME/BITS=VALUE", in hexadecimal and with a space between them.
inline std::string describe(const std::vector<RegisterValue>& registers) {
    std::string text;
    for (const RegisterValue& each : registers) {
        text += fmt::format("{}{}/{}={:x}", text.empty() ? "" : " ", each.name, each.bits, each.value);
    }
    return text;
}

/// Holds a PMU, its interrupt line and an event source that the test drives. The PMU belongs to CPU 1.
template <typename Pmu>
struct PmuBench {
    template <typename PmuSettings>
    explicit PmuBench(const PmuSettings& settings) : pmu("pmu", source, settings, 1) {
        pmu.irq().bind(irq);
        settle();
    }

    u64 read(SystemRegister id) { return pmu.read_register(id, Level::kernel).value(); }
    void write(SystemRegister id, u64 value) {
        REQUIRE(pmu.write_register(id, value, Level::kernel));
        settle();
    }
    void happen(Event event, u64 times, Level level = Level::user) {
        source.happen(event, times, level);
        pmu.catch_up();
        settle();
    }
    /// Returns the events until the next overflow. Exactly one counter must be counting in user mode.
    u64 allowance() const {
        Budget budget;
        pmu.add_allowances(Level::user, budget);
        REQUIRE(budget.size() == 1);
        return budget.front().remaining;
    }

    ManualSource source;
    Pmu pmu;
    Line irq{"irq"};
};

}  // namespace pmusim::test
