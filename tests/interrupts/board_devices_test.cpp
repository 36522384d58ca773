// The OMAP3's devices and the small ones, through their ports.

#include <array>

#include <catch2/catch.hpp>

#include "devices/periodic_device.hpp"
#include "devices/timers/omap_gp_timer.hpp"
#include "devices/timers/omap_gp_timer_registers.hpp"
#include "interrupts/mailbox.hpp"
#include "interrupts/omap_intc.hpp"
#include "interrupts/or_gate.hpp"
#include "tests/interrupts/line_checks.hpp"

namespace pmusim::test {
namespace {

using namespace omap_gp_timer;
using namespace omap_intc;

// Its period is no whole number of picoseconds.
constexpr Clock slow_clock(32768);

struct IntcBench {
    IntcBench() {
        intc.irq().bind(irq);
        intc.input(3).bind(pmu);
        intc.input(95).bind(timer);
    }

    void unmask_both() {
        bus.write(in_bank(MIR_CLEAR, 0), bit(3));
        bus.write(in_bank(MIR_CLEAR, 2), bit(31));
    }

    OmapIntc intc{"intc"};
    Master bus{intc.socket()};
    Line irq;
    Line pmu;
    Line timer;
};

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

TEST_CASE_METHOD(IntcBench, "The INTC passes a line on only when it is unmasked") {
    set_line(timer, true);
    CHECK(bus.read(in_bank(MIR, 2)) == whole_register);
    CHECK(bus.read(in_bank(ITR, 2)) == bit(31));
    CHECK(bus.read(in_bank(PENDING_IRQ, 2)) == 0);
    CHECK(bus.read(SIR_IRQ) == SIR_IRQ_SPURIOUSIRQFLAG.mask());
    CHECK_FALSE(irq.read());
    unmask_both();
    CHECK(bus.read(in_bank(PENDING_IRQ, 2)) == bit(31));
    CHECK(bus.read(SIR_IRQ) == 95);
    CHECK(irq.read());
    bus.write(in_bank(MIR_SET, 2), bit(31));
    bus.write(CONTROL, CONTROL_NEWIRQAGR);
    CHECK_FALSE(irq.read());
}

TEST_CASE_METHOD(IntcBench, "The INTC holds its choice until software agrees to a new one") {
    unmask_both();
    set_line(pmu, true);
    set_line(timer, true);
    bus.write(CONTROL, 0);
    CHECK(bus.read(SIR_IRQ) == 3);
    bus.write(CONTROL, CONTROL_NEWIRQAGR);
    CHECK(bus.read(SIR_IRQ) == 95);
    set_line(timer, false);
    set_line(pmu, false);
    CHECK(irq.read());
    CHECK(bus.read(SIR_IRQ) == (95 | SIR_IRQ_SPURIOUSIRQFLAG.mask()));
    bus.write(CONTROL, CONTROL_NEWIRQAGR);
    CHECK_FALSE(irq.read());
}

TEST_CASE_METHOD(IntcBench, "The INTC obeys priorities and its threshold") {
    bus.write(ILR + 3 * register_bytes, ILR_PRIORITY.with(4));
    bus.write(ILR + 95 * register_bytes, ILR_PRIORITY.with(5));
    bus.write(THRESHOLD, 4);
    unmask_both();
    set_line(timer, true);
    set_line(pmu, true);
    CHECK_FALSE(irq.read());
    bus.write(THRESHOLD, 6);
    CHECK(bus.read(SIR_IRQ) == 3);
    bus.write(THRESHOLD, 0);
    bus.write(ILR + 95 * register_bytes, ILR_PRIORITY.with(0));
    bus.write(CONTROL, CONTROL_NEWIRQAGR);
    CHECK(bus.read(SIR_IRQ) == 95);
}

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

TEST_CASE("An OR gate is high while any input is") {
    OrGate gate("gate", 3);
    std::array<Line, 3> inputs;
    Line output;
    for (unsigned index = 0; index < inputs.size(); ++index) {
        gate.input(index).bind(inputs[index]);
    }
    gate.output().bind(output);
    for (const unsigned levels : {0, 1, 3, 2, 6, 7, 5, 4, 0}) {
        for (unsigned index = 0; index < inputs.size(); ++index) {
            set_line(inputs[index], test_bit(levels, index));
        }
        CHECK(output.read() == (levels != 0));
    }
    CHECK(systemc_now() == 0);
}

TEST_CASE("A mailbox interrupts its own core until it is empty") {
    Mailbox boxes("mailbox", 2);
    Master bus(boxes.socket());
    std::array<Line, 2> irqs;
    boxes.irq(0).bind(irqs[0]);
    boxes.irq(1).bind(irqs[1]);
    bus.write(mailbox::MBOX_SET(1), 1);
    bus.write(mailbox::MBOX_SET(1), 4);
    CHECK(bus.read(mailbox::MBOX_CLR(1)) == 5);
    bus.write(mailbox::MBOX_CLR(1), 1);
    CHECK_FALSE(irqs[0].read());
    CHECK(irqs[1].read());
    bus.write(mailbox::MBOX_CLR(1), 4);
    CHECK_FALSE(irqs[1].read());
}

TEST_CASE("A periodic device withdraws a request at its deadline and counts it") {
    PeriodicDevice device("device", {.period = 1000, .deadline = 300});
    Master bus(device.socket());
    Line irq;
    device.irq().bind(irq);
    run_until(50);
    CHECK(Alarm::next() == never);
    bus.write(periodic_device::CONTROL, periodic_device::CONTROL_ENABLE);

    expect_rise_at(irq, 1050);
    run_until(1349);
    CHECK(bus.read(periodic_device::STATUS) == periodic_device::STATUS_REQUEST);
    bus.write(periodic_device::STATUS, periodic_device::STATUS_REQUEST);
    expect_rise_at(irq, 2050);
    CHECK(device.missed_deadlines() == 0);
    run_until(2350);
    CHECK_FALSE(irq.read());
    CHECK(device.missed_deadlines() == 1);
    expect_rise_at(irq, 3050);
    bus.write(periodic_device::CONTROL, 0);
    CHECK_FALSE(irq.read());
    CHECK(Alarm::next() == never);
}

}  // namespace pmusim::test
