#include <catch2/catch.hpp>

#include "pmu/arm_pmu.hpp"
#include "pmu/armv7_pmu_registers.hpp"
#include "pmu/pmuv3_registers.hpp"
#include "tests/pmu/pmu_bench.hpp"
#include "tests/support/captured_log.hpp"

namespace pmusim::test {
namespace {

using namespace armv7_pmu;

constexpr u32 cycles_bit = bit(cycle_counter);
constexpr u32 load_event = 0x06;
constexpr u32 access_event = 0x04;

struct Bench : PmuBench<ArmPmu> {
    explicit Bench(Levels permitted = {})
        : PmuBench(ArmPmuSettings{.idcode = 9,
                                  .events = {{load_event, set_of(Event::loads)},
                                             {access_event, set_of(Event::loads) | set_of(Event::stores)}},
                                  .permitted = permitted}) {}

    void program(unsigned counter, u32 event, u32 value = 0) {
        write(PMSELR, counter);
        write(PMXEVTYPER, event);
        write(PMXEVCNTR, value);
        write(PMCNTENSET, bit(counter));
    }
    u64 count(unsigned counter) {
        write(PMSELR, counter);
        return read(PMXEVCNTR);
    }
};

}  // namespace

TEST_CASE_METHOD(Bench, "A PMU that has lost power is as it was at the start") {
    const std::string at_start = describe(pmu.all_registers());
    program(2, load_event, 0xffffffff);
    write(PMCNTENSET, cycles_bit);
    write(PMINTENSET, bit(2));
    write(PMUSERENR, PMUSERENR_EN);
    write(PMCR, PMCR_E | PMCR_D);
    happen(Event::loads, 5);
    happen(Event::cycles, 640);
    REQUIRE(irq.read());

    pmu.reset();
    happen(Event::loads, 5);
    happen(Event::cycles, 640);
    CHECK_FALSE(irq.read());
    CHECK(describe(pmu.all_registers()) == at_start);
}

TEST_CASE_METHOD(Bench, "PMU registers keep only the bits that exist") {
    CHECK(read(PMCR) == 0x41093000);
    CHECK_FALSE(pmu.exports_events());
    for (const SystemRegister id : {PMXEVTYPER, PMCR, PMCNTENSET, PMINTENSET, PMSELR, PMUSERENR}) {
        write(id, 0xffffffff);
    }
    CHECK(read(PMCR) == 0x41093039);
    CHECK(pmu.exports_events());
    CHECK(read(PMCNTENCLR) == 0x8000003f);
    CHECK(read(PMINTENCLR) == 0x8000003f);
    CHECK(read(PMSELR) == 0x1f);
    CHECK(read(PMUSERENR) == 1);
    write(PMCNTENCLR, 0x21);
    write(PMINTENCLR, cycles_bit);
    CHECK(read(PMCNTENSET) == 0x8000001e);
    CHECK(read(PMINTENSET) == 0x3f);

    write(PMCCNTR, 5);
    write(PMXEVCNTR, 77);
    write(PMXEVTYPER, load_event);
    CHECK(read(PMXEVCNTR) == 0);
    CHECK(read(PMXEVTYPER) == 0);
    CHECK(read(PMCCNTR) == 5);
    write(PMSELR, 0);
    CHECK(read(PMXEVTYPER) == 0xff);
    CHECK_FALSE(pmu.read_register(cp15_register(0, 9, 12, 6), Level::kernel));
    CHECK_FALSE(pmu.read_register(PMSWINC, Level::kernel));
}

TEST_CASE_METHOD(Bench, "A PMU counter needs both enables and follows its event") {
    program(2, access_event, 100);
    program(3, 0x99);
    source.happen(Event::loads, 1);
    write(PMCR, PMCR_E);
    source.happen(Event::loads, 2);
    source.happen(Event::stores, 4, Level::kernel);
    CHECK(count(2) == 106);

    source.happen(Event::stores, 8);
    write(PMXEVTYPER, load_event);
    source.happen(Event::stores, 16);
    source.happen(Event::loads, 32);
    write(PMCNTENCLR, bit(2));
    source.happen(Event::loads, 64);
    CHECK(count(2) == 146);
    CHECK(count(3) == 0);
}

TEST_CASE_METHOD(Bench, "PMCR.P and PMCR.C zero their own counters and leave the flags") {
    program(0, load_event, 0xffffffff);
    write(PMCNTENSET, cycles_bit);
    write(PMCR, PMCR_E);
    happen(Event::loads, 3);
    happen(Event::cycles, 9);
    CHECK(count(0) == 2);
    write(PMCR, PMCR_E | PMCR_P);
    CHECK(count(0) == 0);
    CHECK(read(PMCCNTR) == 9);
    happen(Event::loads, 1);
    write(PMCR, PMCR_E | PMCR_C);
    CHECK(count(0) == 1);
    CHECK(read(PMCCNTR) == 0);
    CHECK(read(PMOVSR) == 1);
}

TEST_CASE_METHOD(Bench, "The PMU interrupt is a level made of flag and interrupt enable and PMCR.E") {
    write(PMCCNTR, -1000U);
    write(PMCNTENSET, cycles_bit);
    write(PMINTENSET, cycles_bit);
    write(PMCR, PMCR_E);
    Budget budget;
    pmu.add_allowances(Level::user, budget);
    REQUIRE(budget.size() == 1);
    CHECK(budget[0].remaining == 1000);

    happen(Event::cycles, 999);
    CHECK_FALSE(irq.read());
    happen(Event::cycles, 1);
    CHECK(irq.read());
    write(PMCNTENCLR, cycles_bit);
    CHECK(irq.read());
    write(PMCR, 0);
    CHECK_FALSE(irq.read());
    write(PMCR, PMCR_E);
    CHECK(irq.read());
    write(PMINTENCLR, cycles_bit);
    CHECK_FALSE(irq.read());
    write(PMINTENSET, cycles_bit);
    write(PMOVSR, 1);
    CHECK(irq.read());
    write(PMOVSR, cycles_bit);
    CHECK_FALSE(irq.read());
}

TEST_CASE_METHOD(Bench, "The divider counts every 64th cycle and keeps its place while stopped") {
    write(PMCNTENSET, cycles_bit);
    write(PMCR, PMCR_E | PMCR_D);
    happen(Event::cycles, 127);
    CHECK(read(PMCCNTR) == 1);
    write(PMCR, PMCR_D);
    happen(Event::cycles, 1000);
    write(PMCR, PMCR_E | PMCR_D);
    happen(Event::cycles, 1);
    CHECK(read(PMCCNTR) == 2);
}

TEST_CASE_METHOD(Bench, "PMSWINC moves only running counters of event 0") {
    program(0, software_increment_event, 0xffffffff);
    program(1, load_event);
    write(PMCNTENSET, cycles_bit);
    write(PMINTENSET, 1);
    write(PMSWINC, 1);
    CHECK(count(0) == 0xffffffff);
    write(PMCR, PMCR_E);
    write(PMSWINC, 0xffffffff);
    CHECK(irq.read());
    CHECK(count(0) == 0);
    CHECK(count(1) == 0);
    CHECK(count(2) == 0);
    CHECK(read(PMCCNTR) == 0);
}

TEST_CASE_METHOD(Bench, "PMUSERENR opens all but the interrupt enables to user mode") {
    const auto usable = [&](SystemRegister id) {
        const bool readable = pmu.read_register(id, Level::user).has_value();
        CHECK(pmu.write_register(id, 0, Level::user) == readable);
        return readable;
    };
    for (const u32 enable : {0U, PMUSERENR_EN}) {
        write(PMUSERENR, enable);
        for (const auto id : {PMCR, PMCNTENSET, PMCNTENCLR, PMOVSR, PMSELR, PMCCNTR, PMXEVTYPER, PMXEVCNTR}) {
            CHECK(usable(id) == (enable != 0));
        }
        CHECK(pmu.write_register(PMSWINC, 0, Level::user) == (enable != 0));
        CHECK_FALSE(usable(PMINTENSET));
        CHECK_FALSE(usable(PMINTENCLR));
        CHECK_FALSE(pmu.write_register(PMUSERENR, enable ^ 1, Level::user));
        CHECK(pmu.read_register(PMUSERENR, Level::user).value() == enable);
    }
}

TEST_CASE("Where counting is prohibited only cycles count and PMCR.DP stops them") {
    Bench bench({.kernel = false});
    bench.program(0, load_event);
    bench.write(PMCNTENSET, cycles_bit);
    bench.write(PMCR, PMCR_E);
    bench.happen(Event::loads, 1, Level::user);
    bench.happen(Event::loads, 2, Level::kernel);
    bench.happen(Event::cycles, 4, Level::kernel);
    bench.write(PMCR, PMCR_E | PMCR_DP);
    bench.happen(Event::cycles, 8, Level::kernel);
    bench.happen(Event::cycles, 16, Level::user);
    CHECK(bench.count(0) == 1);
    CHECK(bench.read(PMCCNTR) == 20);
}

TEST_CASE_METHOD(Bench,
                 "The PMU logs accesses and overflows and its line in the order in which they happen") {
    program(2, load_event, 0xffffffff);
    write(PMCR, PMCR_E);
    run_until(700);
    CapturedLog log(Subsystem::pmu, LogLevel::trace);
    write(PMINTENSET, bit(2));
    source.happen(Event::loads, 1);
    CHECK(read(PMOVSR) == bit(2));
    write(PMOVSR, bit(2));
    CHECK_FALSE(pmu.read_register(PMCCNTR, Level::user));
    CHECK_FALSE(pmu.read_register(cp15_register(0, 1, 0, 0), Level::kernel));
    REQUIRE_FALSE(log.lines().empty());
    CHECK(log.lines().front().time == 700);
    CHECK(log.take() ==
          LogTexts{"trace cpu1 pmu: write PMINTENSET = 0x00000004", "debug cpu1 pmu: PMEVCNTR2 overflows",
                   "debug cpu1 pmu: the interrupt line rises", "trace cpu1 pmu: read PMOVSR = 0x00000004",
                   "trace cpu1 pmu: write PMOVSR = 0x00000004", "debug cpu1 pmu: the interrupt line falls",
                   "trace cpu1 pmu: read PMCCNTR is refused in user mode"});
}

TEST_CASE("A dump of PMUv1 shows the counters behind PMSELR and neither changes nor logs anything") {
    PmuBench<ArmPmu> bench(ArmPmuSettings{.counters = 1});
    bench.write(PMCCNTR, 0xffffffff);
    bench.write(PMCNTENSET, cycles_bit);
    bench.write(PMCR, PMCR_E);
    bench.source.happen(Event::cycles, 3);
    CapturedLog log(Subsystem::pmu, LogLevel::trace);
    CHECK(describe(bench.pmu.all_registers()) ==
          "PMCR/32=41000801 PMCNTENSET/32=80000000 PMINTENSET/32=0 PMOVSR/32=0 PMUSERENR/32=0 PMSELR/32=0 "
          "PMEVTYPER0/32=0 PMEVCNTR0/32=0 PMCCNTR/32=2");
    CHECK(describe({bench.pmu.count_register(cycle_counter)}) == "PMCCNTR/32=ffffffff");
    CHECK(describe(bench.pmu.interrupt_registers(0)) == "PMOVSR/32=0 PMINTENSET/32=0 PMCR/32=41000801");
    CHECK_FALSE(bench.pmu.read_register(pmuv3::PMEVCNTR_EL0(0), Level::kernel));
    CHECK_FALSE(bench.pmu.write_register(pmuv3::PMEVTYPER_EL0(0), 0, Level::kernel));
    CHECK(log.lines().empty());
}

}  // namespace pmusim::test
