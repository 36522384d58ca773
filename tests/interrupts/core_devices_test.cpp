// The devices that a core reaches by system registers.

#include <catch2/catch.hpp>

#include "devices/timers/generic_timer.hpp"
#include "devices/timers/generic_timer_registers.hpp"
#include "interrupts/mips_cp0.hpp"
#include "interrupts/mips_cp0_registers.hpp"
#include "tests/interrupts/line_checks.hpp"

namespace pmusim::test {
namespace {

using namespace generic_timer;
using namespace mips_cp0;

// Its period is no whole number of picoseconds.
constexpr Clock count_clock(19'200'000);

template <typename Device>
struct RegisterBench {
    template <typename Settings>
    explicit RegisterBench(const Settings& settings) : device("device", settings) {}

    static void run_to_tick(u64 tick) { run_until(count_clock.time_of(tick)); }

    std::optional<u64> try_read(SystemRegister id, Level level) {
        settle();
        return device.system_registers().read_register(id, level);
    }
    u64 read(SystemRegister id) { return try_read(id, Level::kernel).value(); }
    bool try_write(SystemRegister id, u64 value, Level level) {
        settle();
        const bool accepted = device.system_registers().write_register(id, value, level);
        settle();
        return accepted;
    }
    void write(SystemRegister id, u64 value) { REQUIRE(try_write(id, value, Level::kernel)); }

    Device device;
};

struct GenericTimerBench : RegisterBench<GenericTimer> {
    GenericTimerBench() : RegisterBench(count_clock) {
        device.physical_irq().bind(physical_irq);
        device.virtual_irq().bind(virtual_irq);
    }

    Line physical_irq;
    Line virtual_irq;
};

template <unsigned PerfLine, bool HasCvmCount>
struct Cp0Bench : RegisterBench<MipsCp0> {
    Cp0Bench() : RegisterBench(MipsCp0Settings{1, count_clock.hz(), 7, PerfLine, HasCvmCount}) {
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

}  // namespace pmusim::test
