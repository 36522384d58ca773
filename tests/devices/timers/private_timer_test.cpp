#include "devices/timers/private_timer.hpp"

#include <catch2/catch.hpp>

#include "devices/timers/private_timer_registers.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace private_timer;

// This clock's period is not a whole number of picoseconds.
constexpr Clock peripheral_clock(504'000'000);

struct TimerBench {
    TimerBench() { timer.irq().bind(irq); }

    static void run_to_tick(u64 tick) { run_until(peripheral_clock.time_of(tick)); }
    void expect_interrupt_at(u64 tick) {
        expect_rise_at(irq, peripheral_clock.time_of(tick));
        bus.write(INTERRUPT_STATUS, INTERRUPT_STATUS_EVENT);
        CHECK_FALSE(irq.read());
    }

    PrivateTimer timer{"timer", {.hz = peripheral_clock.hz()}};
    Master bus{timer.socket()};
    Line irq;
};

}  // namespace

TEST_CASE_METHOD(TimerBench, "A one-shot timer stops at zero") {
    bus.write(COUNTER, 100);
    run_to_tick(7);
    bus.write(CONTROL, CONTROL_ENABLE | CONTROL_IRQ_ENABLE);
    run_until(peripheral_clock.time_of(47) - 1);
    CHECK(bus.read(COUNTER) == 61);
    run_to_tick(47);
    CHECK(bus.read(COUNTER) == 60);
    expect_interrupt_at(107);
    CHECK(Alarm::next() == never);
    run_to_tick(1000);
    CHECK(bus.read(COUNTER) == 0);
    CHECK(bus.read(INTERRUPT_STATUS) == 0);
    bus.write(COUNTER, 1);
    expect_interrupt_at(1001);
}

TEST_CASE_METHOD(TimerBench,
                 "A reloading timer has a period of prescaler + 1 times load + 1 and never drifts") {
    bus.write(LOAD, 999);
    bus.write(CONTROL, CONTROL_ENABLE | CONTROL_AUTO_RELOAD | CONTROL_IRQ_ENABLE | CONTROL_PRESCALER.with(4));
    for (u64 period = 1; period <= 50; ++period) {
        expect_interrupt_at(period * 5000 - 5);
        run_to_tick(period * 5000 - 1);
        CHECK(bus.read(COUNTER) == 0);
        run_to_tick(period * 5000);
        CHECK(bus.read(COUNTER) == 999);
    }
}

TEST_CASE_METHOD(TimerBench, "A masked timer sets no alarm and still flags its event") {
    bus.write(LOAD, 9);
    bus.write(CONTROL, CONTROL_ENABLE | CONTROL_AUTO_RELOAD);
    CHECK(Alarm::next() == never);
    run_to_tick(1'000'003);
    CHECK(bus.read(COUNTER) == 6);
    CHECK_FALSE(irq.read());
    bus.write(INTERRUPT_STATUS, 0);
    bus.write(CONTROL, CONTROL_ENABLE | CONTROL_AUTO_RELOAD | CONTROL_IRQ_ENABLE);
    CHECK(irq.read());
    bus.write(INTERRUPT_STATUS, INTERRUPT_STATUS_EVENT);
    expect_interrupt_at(1'000'009);
}

TEST_CASE_METHOD(TimerBench, "A timer holds its count while disabled and restarts on a write to its load") {
    bus.write(LOAD, 100);
    bus.write(CONTROL, CONTROL_ENABLE | CONTROL_IRQ_ENABLE);
    run_to_tick(30);
    bus.write(CONTROL, CONTROL_IRQ_ENABLE);
    run_to_tick(500);
    CHECK(bus.read(COUNTER) == 70);
    bus.write(CONTROL, CONTROL_ENABLE | CONTROL_IRQ_ENABLE);
    run_to_tick(569);
    bus.write(LOAD, 200);
    expect_interrupt_at(769);
}

}  // namespace pmusim::test
