#include "devices/timers/omap_gp_timer.hpp"

#include <catch2/catch.hpp>

#include "devices/timers/omap_gp_timer_registers.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace omap_gp_timer;

// This clock's period is not a whole number of picoseconds.
constexpr Clock slow_clock(32768);

struct GpTimerBench {
    GpTimerBench() { timer.irq().bind(irq); }

    static void run_to_tick(u64 tick) { run_until(slow_clock.time_of(tick)); }
    void expect_interrupt_at(u64 tick, u32 cause) {
        expect_rise_at(irq, slow_clock.time_of(tick));
        CHECK((bus.read(TISR) & bus.read(TIER)) == cause);
        bus.write(TISR, cause);
        CHECK_FALSE(irq.read());
    }

    OmapGpTimer timer{"timer", slow_clock};
    Master bus{timer.socket()};
    Line irq;
};

}  // namespace

TEST_CASE_METHOD(GpTimerBench, "A one-shot GP timer stops at its overflow") {
    bus.write(TIER, OVF_IT);
    bus.write(TCRR, count_range - 256);
    run_to_tick(10);
    bus.write(TCLR, TCLR_ST);
    run_to_tick(110);
    CHECK(bus.read(TCRR) == count_range - 156);
    expect_interrupt_at(266, OVF_IT);
    CHECK(Alarm::next() == never);
    run_to_tick(1000);
    CHECK(bus.read(TCRR) == 0);
    CHECK(bus.read(TCLR) == 0);
}

TEST_CASE_METHOD(GpTimerBench,
                 "A reloading GP timer matches and overflows once a period through its prescaler") {
    bus.write(TLDR, count_range - 64);
    bus.write(TTGR, 0);
    bus.write(TMAR, count_range - 54);
    bus.write(TIER, OVF_IT | MAT_IT);
    bus.write(TCLR, TCLR_ST | TCLR_AR | TCLR_CE | TCLR_PRE | TCLR_PTV.with(1));
    for (u64 period = 0; period < 128; ++period) {
        expect_interrupt_at(period * 256 + 40, MAT_IT);
        expect_interrupt_at(period * 256 + 256, OVF_IT);
    }
    CHECK(systemc_now() == picoseconds_per_second);
}

TEST_CASE_METHOD(GpTimerBench, "A masked GP timer sets no alarm and still counts") {
    bus.write(TLDR, count_range - 10);
    bus.write(TTGR, 0);
    bus.write(TCLR, TCLR_ST | TCLR_AR);
    CHECK(Alarm::next() == never);
    run_to_tick(100'003);
    CHECK(bus.read(TCRR) == count_range - 7);
    CHECK_FALSE(irq.read());
    bus.write(TIER, OVF_IT);
    CHECK(irq.read());
}

TEST_CASE_METHOD(GpTimerBench, "A GP timer that has stopped itself counts from its next start") {
    bus.write(TCRR, count_range - 2);
    bus.write(TCLR, TCLR_ST | TCLR_PRE);
    run_to_tick(101);
    bus.write(TCLR, TCLR_ST | TCLR_PRE);
    run_to_tick(106);
    CHECK(bus.read(TCRR) == 2);
}

}  // namespace pmusim::test
