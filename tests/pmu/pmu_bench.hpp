#pragma once

#include <catch2/catch.hpp>

#include "base/system_registers.hpp"
#include "tests/pmu/manual_source.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {

/// A PMU with its line, and a source that the test moves.
template <typename Pmu>
struct PmuBench {
    template <typename PmuSettings>
    explicit PmuBench(const PmuSettings& settings) : pmu("pmu", source, settings) {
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
    /// Of the one counter that counts in user mode.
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
