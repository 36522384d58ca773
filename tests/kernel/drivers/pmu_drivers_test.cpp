// Each driver runs against the real model of its PMU. The CPU retires an instruction in every second cycle.

#include "kernel/drivers/pmu_drivers.hpp"

#include <array>
#include <deque>
#include <vector>

#include <catch2/catch.hpp>

#include "kernel/perf/event_context.hpp"
#include "pmu/arm_pmu.hpp"
#include "pmu/mips_pmu.hpp"
#include "pmu/mips_pmu_registers.hpp"
#include "pmu/pmuv3_registers.hpp"
#include "tests/kernel/pmu_cpu.hpp"

namespace pmusim::test {
namespace {

using Times = std::vector<Nanoseconds>;
constexpr u64 wrap = bit(32);
constexpr u32 cycle_counter_mask = bit(31);

/// Stands in for the perf core above one driver.
template <typename Pmu>
struct DriverBench : OverflowHandler {
    template <typename PmuSettings>
    DriverBench(const PmuSettings& settings, std::unique_ptr<PmuDriver> made)
        : cpu(settings), driver(std::move(made)) {
        cpu.on_interrupt = [this] { interrupts += interrupt() ? 1 : 0; };
        driver->start_cpu(cpu);
    }

    /// Returns the errno with which the driver refuses the event, or 0. The event is the last of `events`.
    int try_open(const EventAttributes& attributes) {
        PerfEvent& event = events.emplace_back();
        event.attributes = attributes;
        event.driver = driver.get();
        event.period = event.last_period = attributes.period;
        event.period_left = static_cast<i64>(attributes.period);
        return driver->open(event).value_or(Refusal{}).error;
    }
    bool has_room(const EventAttributes& attributes) {
        REQUIRE(try_open(attributes) == 0);
        return driver->has_room(std::array{&events.back()}, 0);
    }
    PerfEvent& add(const EventAttributes& attributes) {
        REQUIRE(has_room(attributes));
        driver->pause(cpu);
        driver->add(cpu, events.back());
        driver->resume(cpu);
        return events.back();
    }
    u64 read(PerfEvent& event) {
        driver->read(cpu, event);
        return event.count;
    }
    bool interrupt() { return driver->handle_interrupt(cpu, *this); }

    bool overflowed(CpuServices&, PerfEvent& event, u64) override {
        if (event.attributes.samples()) {
            samples.push_back(cpu.clock());
        }
        return !throttles;
    }

    PmuCpu<Pmu> cpu;
    std::unique_ptr<PmuDriver> driver;
    std::deque<PerfEvent> events;
    Times samples;
    unsigned interrupts = 0;
    bool throttles = false;
};

struct Armv7Bench : DriverBench<ArmPmu> {
    explicit Armv7Bench(const PmuDriverSettings& settings = arm_driver_settings(),
                        const Platform::Pmu& pmu = pmu_description())
        : DriverBench(ArmPmuSettings{.counters = 2, .events = pmu_events()},
                      make_armv7_pmu_driver(settings, pmu)) {}
};

struct PmuV3Bench : DriverBench<ArmPmu> {
    explicit PmuV3Bench(const PmuDriverSettings& settings = arm_driver_settings())
        : DriverBench(
              ArmPmuSettings{
                  .version3 = true, .counters = 4, .events = pmu_events(), .common_events = bit(cycles_code)},
              make_arm64_pmu_driver(settings, pmu_description())) {}
};

struct MipsBench : DriverBench<MipsPmu> {
    explicit MipsBench(const PmuDriverSettings& settings = {})
        : DriverBench(MipsPmuSettings{.counters = 4, .even_odd = settings.even_odd, .events = pmu_events()},
                      make_mips_pmu_driver(settings, pmu_description())) {}
};

EventAttributes long_event(u32 code, u64 period = 0) {
    EventAttributes attributes = raw_event(code, period);
    attributes.config1 = EventAttributes::config1_long;
    return attributes;
}

EventAttributes user_instructions() {
    EventAttributes attributes = raw_event(instructions_code);
    attributes.levels.kernel = false;
    return attributes;
}

template <typename Bench>
void check_count_over_three_wraps(Bench& bench) {
    PerfEvent& event = bench.add(raw_event(cycles_code));
    bench.cpu.execute(3 * wrap + 12'345);
    CHECK(bench.read(event) == 3 * wrap + 12'345);
}

/// An interrupt that is 300 cycles late shortens the next period by as much, so the samples do not drift.
template <typename Bench>
void check_late_interrupt(Bench& bench) {
    PerfEvent& event = bench.add(raw_event(cycles_code, 1000));
    CHECK_FALSE(bench.interrupt());
    bench.cpu.execute_masked(1300);
    CHECK(bench.interrupt());
    CHECK_FALSE(bench.cpu.interrupt_pending());
    bench.cpu.execute(1800);
    CHECK(bench.samples == Times{1300, 2000, 3000});
    CHECK(bench.read(event) == 3100);
}

template <typename Bench>
void check_kernel_is_excluded(Bench& bench) {
    PerfEvent& user_only = bench.add(user_instructions());
    PerfEvent& both = bench.add(raw_event(instructions_code));
    bench.cpu.execute_masked(1000, Level::user);
    bench.cpu.execute_masked(600, Level::kernel);
    CHECK(bench.read(user_only) == 500);
    CHECK(bench.read(both) == 800);
}

}  // namespace

TEST_CASE("the ARMv7 driver gives out the lowest free counter, and the cycle counter only for its code") {
    Armv7Bench bench;
    PerfEvent& first = bench.add(raw_event(instructions_code));
    CHECK(first.counters == 0b01);
    CHECK(bench.add(raw_event(cycles_code)).counters == 0b10);
    CHECK_FALSE(bench.has_room(raw_event(instructions_code)));
    CHECK(bench.add(raw_event(0xff)).counters == cycle_counter_mask);
    CHECK_FALSE(bench.has_room(raw_event(0xff)));
    bench.driver->remove(bench.cpu, first);
    CHECK(bench.add(raw_event(instructions_code)).counters == 0b01);
}

TEST_CASE("the ARMv7 driver refuses privilege filters, and sampling without an interrupt") {
    Platform::Pmu pmu = pmu_description();
    pmu.interrupts.clear();
    Armv7Bench bench(arm_driver_settings(), pmu);
    CHECK(bench.try_open(user_instructions()) == EINVAL);
    CHECK(bench.try_open(raw_event(instructions_code, 1000)) == EOPNOTSUPP);
    CHECK(bench.try_open(raw_event(instructions_code)) == 0);
}

TEST_CASE("the ARMv7 driver loads minus the period, and the counter interrupts as it wraps") {
    Armv7Bench bench;
    bench.add(raw_event(0xff, 1000));
    CHECK(bench.cpu.read_system_register(armv7_pmu::PMCCNTR) == wrap - 1000);
    bench.cpu.execute_masked(999);
    CHECK_FALSE(bench.cpu.interrupt_pending());
    bench.cpu.execute_masked(1);
    CHECK(bench.cpu.interrupt_pending());
}

TEST_CASE("the ARMv7 driver takes a late interrupt's overshoot off the next period") {
    Armv7Bench bench;
    check_late_interrupt(bench);
}

TEST_CASE("an interrupt that is several periods late gives one sample and a whole new period") {
    Armv7Bench bench;
    PerfEvent& event = bench.add(raw_event(cycles_code, 1000));
    bench.cpu.execute_masked(3400);
    CHECK(bench.interrupt());
    bench.cpu.execute(1000);
    CHECK(bench.samples == Times{3400, 4400});
    CHECK(bench.read(event) == 4400);
}

TEST_CASE("the ARMv7 driver extends a 32-bit counter over its wraps") {
    Armv7Bench bench;
    check_count_over_three_wraps(bench);
    // Each load is for 2^31 - 1 events.
    CHECK(bench.interrupts == 6);
}

TEST_CASE("a period longer than the counter takes several interrupts and gives one sample") {
    Armv7Bench bench;
    bench.add(raw_event(cycles_code, wrap + 100));
    bench.cpu.execute(wrap + 200);
    CHECK(bench.samples == Times{wrap + 100});
    CHECK(bench.interrupts == 3);
}

TEST_CASE("one ARMv7 interrupt serves every counter that has overflowed, and stops a throttled one") {
    Armv7Bench bench;
    PerfEvent& cycles = bench.add(raw_event(0xff, 1000));
    PerfEvent& instructions = bench.add(raw_event(instructions_code, 500));
    PerfEvent& slow = bench.add(raw_event(cycles_code, 9000));
    bench.throttles = true;
    bench.cpu.execute(5000);
    CHECK(bench.interrupts == 1);
    CHECK(bench.samples == Times{1000, 1000});
    CHECK(bench.read(cycles) == 1000);
    CHECK(bench.read(instructions) == 500);
    CHECK(bench.read(slow) == 5000);
}

TEST_CASE("the old ARM driver is 2^32 too low if it reads a wrapped counter outside the interrupt") {
    PmuDriverSettings settings = arm_driver_settings();
    settings.wrap_miscount = true;
    Armv7Bench bench(settings);
    PerfEvent& event = bench.add(raw_event(cycles_code, 1000));
    bench.cpu.execute_masked(1010);
    CHECK(bench.read(event) == 1010 - wrap);
    // The pending interrupt then allows for the wrap.
    CHECK(bench.interrupt());
    CHECK(event.count == 1010);
}

TEST_CASE("the PMUv3 driver chains an even counter to the odd one above it") {
    PmuV3Bench bench;
    CHECK(bench.add(raw_event(instructions_code)).counters == 0b0001);
    CHECK(bench.add(long_event(instructions_code)).counters == 0b1100);
    CHECK(bench.cpu.read_system_register(pmuv3::PMEVTYPER_EL0(2)) == instructions_code);
    CHECK(bench.cpu.read_system_register(pmuv3::PMEVTYPER_EL0(3)) == 0x1e);  // CHAIN
    CHECK_FALSE(bench.has_room(long_event(instructions_code)));
    // Cycles take the cycle counter first, and an event counter after that.
    CHECK(bench.add(long_event(cycles_code)).counters == cycle_counter_mask);
    CHECK(bench.add(raw_event(cycles_code)).counters == 0b0010);
}

TEST_CASE("a chained pair interrupts only at the end of its 64-bit period") {
    constexpr u64 period = 2 * wrap + 77;
    PmuV3Bench bench;
    PerfEvent& event = bench.add(long_event(instructions_code, period));
    bench.cpu.execute(2 * period + 10);
    CHECK(bench.samples == Times{2 * period});
    CHECK(bench.interrupts == 1);
    CHECK(bench.read(event) == period + 5);
}

TEST_CASE("the 64-bit cycle counter serves a 32-bit event") {
    PmuV3Bench bench;
    check_count_over_three_wraps(bench);
    CHECK(bench.interrupts == 6);
}

TEST_CASE("the PMUv3 driver filters by exception level") {
    PmuV3Bench bench;
    check_kernel_is_excluded(bench);
}

TEST_CASE("the PMUv3 driver checks generic events against PMCEID, and takes raw ones on trust") {
    constexpr auto hardware = EventAttributes::Type::hardware;
    PmuDriverSettings settings = arm_driver_settings();
    settings.event_map = {{{hardware, 0}, cycles_code}, {{hardware, 1}, instructions_code}};
    PmuV3Bench bench(settings);
    CHECK(bench.try_open({.config = 0}) == 0);
    CHECK(bench.try_open({.config = 1}) == ENOENT);
    CHECK(bench.try_open(raw_event(instructions_code)) == 0);
    CHECK(bench.try_open({.config = 0, .exclude_idle = true}) == EOPNOTSUPP);
}

TEST_CASE("the MIPS driver gives out the highest free counter of the event's parity") {
    MipsBench bench({.even_odd = true, .either_counter = {cycles_code}});
    const EventAttributes odd = raw_event(mips_pmu::odd_event | instructions_code);
    CHECK(bench.add(raw_event(instructions_code)).counters == 0b0100);
    CHECK(bench.add(raw_event(cycles_code)).counters == 0b1000);
    CHECK(bench.add(odd).counters == 0b0010);
    // Counter 0 is free and could count cycles, but the driver moves no event to make room.
    CHECK_FALSE(bench.has_room(odd));
    CHECK(bench.add(raw_event(instructions_code)).counters == 0b0001);
}

TEST_CASE("the MIPS driver loads 2^31 less the period, and allows for a late interrupt") {
    MipsBench bench;
    check_late_interrupt(bench);
    CHECK(bench.cpu.read_system_register(mips_pmu::PerfCnt(3)) == bit(31) - 900);
}

TEST_CASE("the MIPS driver extends a 32-bit counter over its wraps") {
    MipsBench bench;
    check_count_over_three_wraps(bench);
}

TEST_CASE("the old MIPS driver keeps the counter's top bit in software") {
    MipsBench bench({.mips_version = PmuDriverSettings::MipsVersion::old});
    check_count_over_three_wraps(bench);
}

TEST_CASE("the MIPS driver that sign-extends the counter never sees a period end") {
    MipsBench bench({.mips_version = PmuDriverSettings::MipsVersion::sign_extending});
    PerfEvent& event = bench.add(raw_event(cycles_code, 1000));
    bench.cpu.execute(1000);
    CHECK(bench.interrupts == 1);
    CHECK(bench.samples.empty());
    CHECK(event.count == 1000 - wrap);
}

TEST_CASE("the MIPS driver filters by mode") {
    MipsBench bench;
    check_kernel_is_excluded(bench);
}

}  // namespace pmusim::test
