#include <catch2/catch.hpp>

#include "pmu/arm_pmu.hpp"
#include "pmu/armv7_pmu_registers.hpp"
#include "tests/pmu/pmu_bench.hpp"
#include "tests/support/captured_log.hpp"

namespace pmusim::test {
namespace {

using namespace armv7_pmu;

constexpr u32 cycles_event = 0x11;
constexpr u32 both = bit(0) | bit(cycle_counter);

/// On this bench, the cycle counter and counter 0 both count cycles.
struct Faulty : PmuBench<ArmPmu> {
    explicit Faulty(const OverflowErrataSettings& errata)
        : PmuBench(ArmPmuSettings{.events = {{cycles_event, set_of(Event::cycles)}}, .errata = errata}) {
        write(PMXEVTYPER, cycles_event);
        write(PMCNTENSET, both);
    }

    void start(u32 period) {
        write(PMCR, 0);
        write(PMOVSR, both);
        write(PMCCNTR, -period);
        write(PMXEVCNTR, -period);
        write(PMCR, PMCR_E);
    }

    /// Makes both counters wrap `cycles` after the action, and returns the overflow flags.
    u64 flags_after(u32 cycles, const std::function<void()>& action) {
        constexpr u32 period = 100;
        start(period);
        happen(Event::cycles, period - cycles);
        action();
        happen(Event::cycles, cycles);
        CHECK(read(PMCCNTR) == 0);
        CHECK(read(PMXEVCNTR) == 0);
        return read(PMOVSR);
    }

    std::function<void()> pmu_write = [this] { write(PMSELR, 0); };
    std::function<void()> system_call = [this] { source.happen(Event::system_calls, 1, Level::kernel); };
};

}  // namespace

TEST_CASE("A wrap that coincides with a write to CP15 loses its flag") {
    Faulty bench({.hit_by_pmu_writes = both, .hit_by_system_calls = both, .window_cycles = 2});
    CHECK(bench.flags_after(2, bench.pmu_write) == 0);
    CHECK(bench.flags_after(3, bench.pmu_write) == both);
    CHECK(bench.flags_after(2, bench.system_call) == 0);
    CHECK(bench.flags_after(3, bench.system_call) == both);
    CHECK(bench.flags_after(1, [] {}) == both);

    // The write that starts a counter does not lose its overflow, and a later write clears no flag that is
    // set.
    bench.start(1);
    bench.happen(Event::cycles, 1);
    bench.pmu_write();
    bench.happen(Event::cycles, 1);
    CHECK(bench.read(PMOVSR) == both);
}

TEST_CASE("An erratum can spare the cycle counter") {
    Faulty bench({.hit_by_pmu_writes = bit(0), .window_cycles = 1});
    CHECK(bench.flags_after(1, bench.pmu_write) == bit(cycle_counter));
    CHECK(bench.flags_after(2, bench.pmu_write) == both);
    CHECK(bench.flags_after(1, bench.system_call) == both);
}

TEST_CASE("Without an erratum no flag is lost") {
    Faulty bench({.window_cycles = 1});
    CHECK(bench.flags_after(1, bench.pmu_write) == both);
    CHECK(bench.flags_after(1, bench.system_call) == both);
}

TEST_CASE("The log warns of an overflow that an erratum loses") {
    Faulty bench({.hit_by_pmu_writes = bit(0), .window_cycles = 1});
    CapturedLog log(Subsystem::pmu, LogLevel::debug);
    CHECK(bench.flags_after(1, bench.pmu_write) == bit(cycle_counter));
    CHECK(log.take() ==
          LogTexts{
              "warn cpu1 pmu: PMEVCNTR0 overflows during a coprocessor write, and an erratum loses its flag",
              "debug cpu1 pmu: PMCCNTR overflows, with its interrupt disabled"});
}

}  // namespace pmusim::test
