#include "interrupts/mips_cp0.hpp"

#include <catch2/catch.hpp>

#include "interrupts/mips_cp0_registers.hpp"
#include "tests/support/captured_log.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace mips_cp0;

// This clock's period is not a whole number of picoseconds.
constexpr Clock count_clock(19'200'000);

void run_to_tick(u64 tick) {
    run_until(count_clock.time_of(tick));
}

template <unsigned PerfLine, bool HasCvmCount>
struct Cp0Bench : SystemRegisterBench<MipsCp0> {
    Cp0Bench() : SystemRegisterBench(MipsCp0Settings{1, count_clock.hz(), 7, PerfLine, HasCvmCount}) {
        device.irq().bind(irq);
        device.perf_input().bind(perf);
        device.input(2).bind(disk);
    }

    void unmask(unsigned line) { write(Status, Status_IE | Status_IM.with(bit(line))); }

    Line irq;
    Line perf;
    Line disk;
};

using MaltaBench = Cp0Bench<7, false>;
using OcteonBench = Cp0Bench<6, true>;

}  // namespace

TEST_CASE_METHOD(MaltaBench, "Count interrupts on reaching Compare and again only after a whole turn") {
    unmask(7);
    write(Count, 0xffff'fff0);
    write(Compare, 4);
    expect_rise_at(irq, count_clock.time_of(20));
    CHECK(read(Count) == 4);
    CHECK(read(Cause) == (Cause_TI | Cause_IP.with(bit(7))));
    write(Compare, 4);
    CHECK(read(Cause) == 0);
    expect_rise_at(irq, count_clock.time_of(20 + bit(32)));
}

TEST_CASE_METHOD(MaltaBench, "A masked Compare sets no alarm and Cause.DC stops Count") {
    write(Compare, 30);
    CHECK(Alarm::next() == never);
    run_to_tick(29);
    write(Cause, Cause_DC);
    run_to_tick(1000);
    CHECK(read(Count) == 29);
    write(Cause, 0);
    CHECK(read(Cause) == 0);
    run_to_tick(2000);
    CHECK(read(Count) == 1029);
    CHECK_FALSE(irq.read());
    unmask(7);
    CHECK(irq.read());
}

TEST_CASE_METHOD(MaltaBench, "A line that the counters share with the timer is high for either") {
    CHECK(read(IntCtl) == (IntCtl_IPTI.with(7) | IntCtl_IPPCI.with(7)));
    unmask(7);
    write(Compare, 10);
    set_line(perf, true);
    CHECK(read(Cause) == (Cause_PCI | Cause_IP.with(bit(7))));
    run_to_tick(10);
    CHECK(read(Cause) == (Cause_PCI | Cause_TI | Cause_IP.with(bit(7))));
    set_line(perf, false);
    CHECK(irq.read());
    write(Compare, 0);
    CHECK_FALSE(irq.read());
    CHECK_FALSE(try_read(CvmCount, Level::kernel));
}

TEST_CASE_METHOD(OcteonBench, "A MIPS core is interrupted only by an unmasked line outside an exception") {
    set_line(perf, true);
    set_line(disk, true);
    write(Cause, Cause_IP.with(bit(0) | bit(4)));
    CHECK(read(Cause) == (Cause_PCI | Cause_IP.with(bit(6) | bit(2) | bit(0))));
    for (unsigned line = 0; line < line_count; ++line) {
        unmask(line);
        CHECK(irq.read() == (line == 0 || line == 2 || line == 6));
    }
    for (const u32 mode : {0U, Status_IE | Status_EXL, Status_IE | Status_ERL}) {
        write(Status, mode | Status_IM.mask());
        CHECK_FALSE(irq.read());
    }
    CHECK_FALSE(try_read(Cause, Level::user));
    CHECK_FALSE(try_write(Status, 0, Level::user));
}

TEST_CASE_METHOD(OcteonBench, "An Octeon knows its number and has a count of 64 bits") {
    run_to_tick(bit(32) + 5);
    CHECK(read(Count) == 5);
    CHECK(read(CvmCount) == bit(32) + 5);
    CHECK(EBase_CPUNum.of(read(EBase)) == 1);
}

TEST_CASE_METHOD(OcteonBench, "CP0 logs its registers and its interrupts under its own CPU") {
    CapturedLog log(Subsystem::irq, LogLevel::trace);
    unmask(6);
    set_line(perf, true);
    set_line(perf, false);
    CHECK(log.take() ==
          LogTexts{"trace cpu1 device: write Status = 0x00004001",
                   "debug cpu1 device: the performance counter interrupt on line 6 becomes pending",
                   "debug cpu1 device: line 6 is signalled to the CPU",
                   "debug cpu1 device: the performance counter interrupt on line 6 is no longer pending",
                   "debug cpu1 device: the CPU's IRQ line falls"});
}

}  // namespace pmusim::test
