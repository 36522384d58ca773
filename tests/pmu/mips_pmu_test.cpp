#include "pmu/mips_pmu.hpp"

#include <catch2/catch.hpp>

#include "pmu/mips_pmu_registers.hpp"
#include "tests/pmu/pmu_bench.hpp"
#include "tests/support/captured_log.hpp"

namespace pmusim::test {
namespace {

using namespace mips_pmu;

constexpr u32 branch_event = 2;
constexpr u32 on_branches = PerfCtl_Event.with(branch_event);

MipsPmuSettings settings_of(bool wide) {
    return {.wide = wide,
            .even_odd = !wide,
            .events = {{branch_event, set_of(Event::branches)},
                       {branch_event + odd_event, set_of(Event::mispredicts)}}};
}

struct Narrow : PmuBench<MipsPmu> {
    Narrow() : PmuBench(settings_of(false)) {}
};

struct Wide : PmuBench<MipsPmu> {
    Wide() : PmuBench(settings_of(true)) {}
};

}  // namespace

TEST_CASE_METHOD(Narrow, "MIPS control words tell how many counters there are") {
    CHECK(read(PerfCtl(0)) == PerfCtl_M);
    write(PerfCtl(1), ~u32{0});
    CHECK(read(PerfCtl(1)) == 0xfff);
    write(PerfCnt(1), ~u64{0});
    CHECK(read(PerfCnt(1)) == 0xffffffff);
    CHECK_FALSE(pmu.read_register(PerfCtl(2), Level::kernel));
    CHECK_FALSE(pmu.read_register(PerfCnt(0), Level::user));
    CHECK_FALSE(pmu.write_register(PerfCtl(0), 0, Level::user));
}

TEST_CASE_METHOD(Narrow, "A MIPS counter interrupts for as long as its top bit and IE are set") {
    write(PerfCnt(0), bit(31) - 10);
    write(PerfCtl(0), on_branches | PerfCtl_U | PerfCtl_IE);
    CHECK(allowance() == 10);
    happen(Event::branches, 9);
    CHECK_FALSE(irq.read());
    happen(Event::branches, 1);
    CHECK(irq.read());

    write(PerfCtl(0), on_branches | PerfCtl_U);
    CHECK_FALSE(irq.read());
    write(PerfCtl(0), on_branches | PerfCtl_U | PerfCtl_IE);
    CHECK(irq.read());
    CHECK(allowance() == bit(31));
    happen(Event::branches, bit(31));
    CHECK_FALSE(irq.read());
    write(PerfCnt(0), bit(31));
    CHECK(irq.read());
}

TEST_CASE_METHOD(Narrow, "One event number means two things on even and odd counters") {
    write(PerfCtl(0), on_branches | PerfCtl_U);
    write(PerfCtl(1), on_branches | PerfCtl_U);
    happen(Event::branches, 100);
    happen(Event::mispredicts, 3);
    CHECK(read(PerfCnt(0)) == 100);
    CHECK(read(PerfCnt(1)) == 3);
}

TEST_CASE_METHOD(Wide, "A MIPS counter counts in the modes that its bits select") {
    const std::vector<std::pair<u32, u64>> cases = {
        {PerfCtl_U, 1}, {PerfCtl_K, 10}, {PerfCtl_U | PerfCtl_K, 11}, {0, 0}};
    for (const auto& [modes, expected] : cases) {
        write(PerfCnt(1), 0);
        write(PerfCtl(1), on_branches | modes);
        happen(Event::branches, 1, Level::user);
        happen(Event::branches, 10, Level::kernel);
        CHECK(read(PerfCnt(1)) == expected);
    }
}

TEST_CASE_METHOD(Wide, "A wide MIPS counter interrupts on bit 63") {
    CHECK(read(PerfCtl(1)) == PerfCtl_W);
    write(PerfCtl(0), on_branches | PerfCtl_U | PerfCtl_IE);
    happen(Event::branches, 3 * bit(31));
    CHECK_FALSE(irq.read());
    CHECK(read(PerfCnt(0)) == 3 * bit(31));
    write(PerfCnt(0), bit(63) - 2);
    CHECK(allowance() == 2);
    happen(Event::branches, 2);
    CHECK(irq.read());
}

TEST_CASE_METHOD(Narrow, "A MIPS PMU logs its accesses and each change of a top bit but not a dump") {
    CapturedLog log(Subsystem::pmu, LogLevel::trace);
    write(PerfCnt(0), bit(31) - 1);
    write(PerfCtl(0), on_branches | PerfCtl_U | PerfCtl_IE);
    source.happen(Event::branches, 1);
    CHECK(describe(pmu.all_registers()) ==
          "PerfCtl0/32=80000058 PerfCnt0/32=80000000 PerfCtl1/32=0 PerfCnt1/32=0");
    CHECK(log.take() == LogTexts{"trace cpu1 pmu: write PerfCnt0 = 0x7fffffff",
                                 "trace cpu1 pmu: write PerfCtl0 = 0x00000058"});
    happen(Event::branches, 1);
    happen(Event::branches, bit(31));
    CHECK(log.take() == LogTexts{"debug cpu1 pmu: PerfCnt0 overflows, which sets bit 31",
                                 "debug cpu1 pmu: the interrupt line rises",
                                 "debug cpu1 pmu: PerfCnt0 overflows, which clears bit 31",
                                 "debug cpu1 pmu: the interrupt line falls"});
}

}  // namespace pmusim::test
