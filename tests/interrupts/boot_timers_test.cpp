// The timers that only a boot has, and the SCU.

#include <catch2/catch.hpp>

#include "base/primecell.hpp"
#include "devices/snoop_control_unit.hpp"
#include "devices/timers/dual_timer.hpp"
#include "devices/timers/dual_timer_registers.hpp"
#include "devices/timers/global_timer.hpp"
#include "devices/timers/global_timer_registers.hpp"
#include "tests/interrupts/line_checks.hpp"

namespace pmusim::test {
namespace {

// Its period is no whole number of picoseconds.
constexpr Clock timer_clock(19'200'000);

void run_to_tick(u64 tick) {
    run_until(timer_clock.time_of(tick));
}

struct DualTimerBench {
    DualTimerBench() { timer.irq().bind(irq); }

    DualTimer timer{"timer", timer_clock};
    Master bus{timer.socket()};
    Line irq;
};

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

TEST_CASE_METHOD(DualTimerBench, "The SP804 identifies itself and wraps when it runs freely") {
    using namespace dual_timer;
    std::vector<u32> identity(8);
    for (u32 word = 0; word < identity.size(); ++word) {
        identity[word] = bus.read(primecell::PeriphID + 4 * word);
    }
    CHECK(identity == std::vector<u32>{0x04, 0x18, 0x14, 0x00, 0x0d, 0xf0, 0x05, 0xb1});
    CHECK(bus.read(TimerValue) == 0xffff'ffff);

    bus.write(TimerLoad, 10);
    bus.write(TimerControl, CONTROL_ENABLE | CONTROL_32_BITS);
    bus.write(stride + TimerLoad, 0x10002);
    bus.write(stride + TimerControl, CONTROL_ENABLE | CONTROL_PRESCALE.with(1));
    CHECK(Alarm::next() == never);
    run_to_tick(48);
    CHECK(bus.read(TimerValue) == 0xffff'ffff - 37);
    CHECK(bus.read(stride + TimerValue) == 0xffff);
    CHECK(bus.read(TimerRIS) == 1);
    CHECK(bus.read(TimerMIS) == 0);
    CHECK_FALSE(irq.read());
}

TEST_CASE_METHOD(DualTimerBench, "Either timer of an SP804 raises its line once or periodically") {
    using namespace dual_timer;
    constexpr u32 running = CONTROL_ENABLE | CONTROL_32_BITS | CONTROL_INT_ENABLE;
    bus.write(TimerLoad, 100);
    bus.write(TimerControl, running | CONTROL_PERIODIC);
    bus.write(TimerBGLoad, 199);
    bus.write(stride + TimerLoad, 150);
    bus.write(stride + TimerControl, running | CONTROL_ONE_SHOT);
    for (const auto& [tick, timer_offset] :
         {std::pair<u64, u32>{100, 0}, {150, stride}, {300, 0}, {500, 0}}) {
        expect_rise_at(irq, timer_clock.time_of(tick));
        CHECK(bus.read(timer_offset + TimerMIS) == 1);
        bus.write(timer_offset + TimerIntClr, 0);
    }
    CHECK(bus.read(stride + TimerValue) == 0);
}

TEST_CASE_METHOD(GlobalTimerBench, "The global timer has one count of 64 bits for all CPUs") {
    using namespace global_timer;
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
    using namespace global_timer;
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

TEST_CASE("The SCU says how many cores there are") {
    SnoopControlUnit scu("scu", 3);
    Master bus(scu.socket());
    CHECK(bus.read(mpcore::SCU_CONFIGURATION) == 0x72);
}

}  // namespace pmusim::test
