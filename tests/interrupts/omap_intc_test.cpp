#include "interrupts/omap_intc.hpp"

#include <catch2/catch.hpp>

#include "tests/support/captured_log.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace omap_intc;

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

TEST_CASE_METHOD(IntcBench, "The INTC logs an interrupt from its line to its end") {
    CapturedLog log(Subsystem::irq, LogLevel::debug);
    set_line(pmu, true);
    unmask_both();
    set_line(pmu, false);
    bus.write(CONTROL, CONTROL_NEWIRQAGR);
    CHECK(log.take() == LogTexts{"debug intc: interrupt 3 becomes pending, but is masked",
                                 "debug intc: interrupt 3 is signalled to the CPU",
                                 "debug intc: interrupt 3 is no longer pending",
                                 "debug intc: interrupt 3 is ended"});
}

}  // namespace pmusim::test
