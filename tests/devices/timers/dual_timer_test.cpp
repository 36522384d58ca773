#include "devices/timers/dual_timer.hpp"

#include <catch2/catch.hpp>

#include "base/primecell.hpp"
#include "devices/timers/dual_timer_registers.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace dual_timer;

// This clock's period is not a whole number of picoseconds.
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

}  // namespace

TEST_CASE_METHOD(DualTimerBench, "The SP804 identifies itself and wraps when it runs freely") {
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

}  // namespace pmusim::test
