#include "devices/timers/generic_timer.hpp"

#include <catch2/catch.hpp>

#include "devices/timers/generic_timer_registers.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace generic_timer;

// This clock's period is not a whole number of picoseconds.
constexpr Clock count_clock(19'200'000);

void run_to_tick(u64 tick) {
    run_until(count_clock.time_of(tick));
}

struct GenericTimerBench : SystemRegisterBench<GenericTimer> {
    GenericTimerBench() : SystemRegisterBench(count_clock) {
        device.physical_irq().bind(physical_irq);
        device.virtual_irq().bind(virtual_irq);
    }

    Line physical_irq;
    Line virtual_irq;
};

}  // namespace

TEST_CASE_METHOD(GenericTimerBench, "The generic timer's line is a level that follows its condition") {
    run_to_tick(100);
    write(CNTV_TVAL_EL0, 50);
    write(CNTV_CTL_EL0, CTL_ENABLE);
    CHECK(read(CNTV_CVAL_EL0) == 150);
    expect_rise_at(virtual_irq, count_clock.time_of(150));
    CHECK_FALSE(physical_irq.read());
    run_to_tick(153);
    CHECK(read(CNTV_TVAL_EL0) == static_cast<u32>(-3));
    write(CNTV_CTL_EL0, CTL_ENABLE | CTL_IMASK);
    CHECK_FALSE(virtual_irq.read());
    CHECK(read(CNTV_CTL_EL0) == (CTL_ENABLE | CTL_IMASK | CTL_ISTATUS));
    write(CNTV_CTL_EL0, CTL_ENABLE);
    CHECK(virtual_irq.read());
    write(CNTV_TVAL_EL0, 1);
    expect_rise_at(virtual_irq, count_clock.time_of(154));
}

TEST_CASE_METHOD(GenericTimerBench, "The two generic timers compare 64 bits each on its own") {
    write(CNTP_CVAL_EL0, bit(33));
    write(CNTP_CTL_EL0, CTL_ENABLE);
    write(CNTV_CVAL_EL0, 500);
    write(CNTV_CTL_EL0, CTL_ENABLE);
    expect_rise_at(virtual_irq, count_clock.time_of(500));
    expect_rise_at(physical_irq, count_clock.time_of(bit(33)));
    CHECK(read(CNTPCT_EL0) == bit(33));
    write(CNTP_TVAL_EL0, static_cast<u32>(-8));
    CHECK(read(CNTP_CVAL_EL0) == bit(33) - 8);
    write(CNTP_CVAL_EL0, never);
    CHECK_FALSE(physical_irq.read());
    CHECK(Alarm::next() == never);
}

TEST_CASE_METHOD(GenericTimerBench, "User mode reads only the count that the kernel has opened") {
    run_to_tick(9);
    CHECK_FALSE(try_read(CNTVCT_EL0, Level::user));
    CHECK_FALSE(try_read(CNTFRQ_EL0, Level::user));
    write(CNTKCTL_EL1, CNTKCTL_EL0VCTEN);
    CHECK(try_read(CNTVCT_EL0, Level::user) == 9);
    CHECK(try_read(CNTFRQ_EL0, Level::user) == count_clock.hz());
    CHECK_FALSE(try_read(CNTPCT_EL0, Level::user));
    CHECK_FALSE(try_read(CNTV_CTL_EL0, Level::user));
    CHECK_FALSE(try_write(CNTV_CTL_EL0, CTL_ENABLE, Level::user));
    CHECK_FALSE(try_write(CNTVCT_EL0, 0, Level::kernel));
}

TEST_CASE_METHOD(GenericTimerBench, "User mode may use only the timer that the kernel has opened") {
    constexpr u32 event_stream = 0xc4;
    write(CNTKCTL_EL1, CNTKCTL_EL0VTEN | event_stream);
    CHECK(read(CNTKCTL_EL1) == (CNTKCTL_EL0VTEN | event_stream));
    CHECK(try_write(CNTV_CVAL_EL0, 7, Level::user));
    CHECK(try_read(CNTV_CVAL_EL0, Level::user) == 7);
    CHECK_FALSE(try_write(CNTP_CVAL_EL0, 7, Level::user));
    write(CNTKCTL_EL1, CNTKCTL_EL0VCTEN);
    CHECK_FALSE(try_write(CNTFRQ_EL0, 1, Level::user));
}

}  // namespace pmusim::test
