#include "devices/timers/global_timer.hpp"

#include <catch2/catch.hpp>

#include "devices/timers/global_timer_registers.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace global_timer;

// This clock's period is not a whole number of picoseconds.
constexpr Clock timer_clock(19'200'000);

void run_to_tick(u64 tick) {
    run_until(timer_clock.time_of(tick));
}

struct GlobalTimerBench {
    GlobalTimerBench() {
        timer.irq(0).bind(irq0);
        timer.irq(1).bind(irq1);
    }

    GlobalTimer timer{"timer", timer_clock, 2};
    Master cpu0{timer.socket(0)};
    Master cpu1{timer.socket(1)};
    Line irq0;
    Line irq1;
};

}  // namespace

TEST_CASE_METHOD(GlobalTimerBench, "The global timer has one count of 64 bits for all CPUs") {
    run_to_tick(5);
    cpu0.write(COUNTER, 0xffff'fff0);
    cpu0.write(CONTROL, CONTROL_ENABLE | CONTROL_PRESCALER.with(2) | CONTROL_IRQ_ENABLE);
    run_to_tick(5 + 3 * 20 + 2);
    CHECK(cpu1.read(COUNTER) == 4);
    CHECK(cpu1.read(COUNTER + 4) == 1);
    CHECK(cpu1.read(CONTROL) == (CONTROL_ENABLE | CONTROL_PRESCALER.with(2)));
    cpu1.write(CONTROL, 0);
    run_to_tick(1000);
    CHECK(cpu0.read(COUNTER) == 4);
}

TEST_CASE_METHOD(GlobalTimerBench, "Each CPU has a comparator of its own in the global timer") {
    constexpr u32 comparing = CONTROL_ENABLE | CONTROL_COMP_ENABLE | CONTROL_IRQ_ENABLE;
    cpu0.write(COMPARATOR, 100);
    cpu0.write(AUTO_INCREMENT, 70);
    cpu0.write(CONTROL, comparing | CONTROL_AUTO_INCREMENT);
    cpu1.write(COMPARATOR, 200);
    cpu1.write(CONTROL, comparing);
    for (const u64 tick : {100, 170}) {
        expect_rise_at(irq0, timer_clock.time_of(tick));
        cpu0.write(INTERRUPT_STATUS, INTERRUPT_STATUS_EVENT);
    }
    CHECK(cpu0.read(COMPARATOR) == 240);
    expect_rise_at(irq1, timer_clock.time_of(200));
    CHECK_FALSE(irq0.read());

    cpu0.write(CONTROL, CONTROL_ENABLE);
    cpu1.write(COMPARATOR + 4, 0xffff'ffff);
    cpu1.write(INTERRUPT_STATUS, INTERRUPT_STATUS_EVENT);
    CHECK_FALSE(irq1.read());
    CHECK(Alarm::next() == never);
}

}  // namespace pmusim::test
