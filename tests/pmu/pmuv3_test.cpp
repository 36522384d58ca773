#include <catch2/catch.hpp>

#include "pmu/arm_pmu.hpp"
#include "pmu/pmuv3_registers.hpp"
#include "tests/pmu/pmu_bench.hpp"
#include "tests/support/captured_log.hpp"

namespace pmusim::test {
namespace {

using namespace pmuv3;
using armv7_pmu::cycle_counter;
using armv7_pmu::PMCR_D;
using armv7_pmu::PMCR_E;
using armv7_pmu::PMUSERENR_EN;

constexpr u32 load_event = 0x06;
constexpr u64 wrap = bit(32);

struct Version3 : PmuBench<ArmPmu> {
    Version3()
        : PmuBench(ArmPmuSettings{.version3 = true,
                                  .idcode = 3,
                                  .events = {{load_event, set_of(Event::loads)}},
                                  .common_events = 0x5'67ffbfff}) {}
};

}  // namespace

TEST_CASE_METHOD(Version3, "PMUv3 registers keep only the bits that exist") {
    CHECK(read(PMCR_EL0) == 0x41033000);
    for (const SystemRegister id : {PMCR_EL0, PMEVTYPER_EL0(5), PMCCFILTR_EL0, PMUSERENR_EL0, PMOVSSET_EL0,
                                    PMEVCNTR_EL0(5), PMCCNTR_EL0}) {
        write(id, ~u64{0});
    }
    CHECK(read(PMCR_EL0) == 0x41033079);
    CHECK(read(PMEVTYPER_EL0(5)) == 0xfc0003ff);
    CHECK(read(PMCCFILTR_EL0) == 0xfc000000);
    CHECK(read(PMUSERENR_EL0) == 0xf);
    CHECK(read(PMOVSCLR_EL0) == 0x8000003f);
    CHECK(read(PMEVCNTR_EL0(5)) == 0xffffffff);
    CHECK(read(PMCCNTR_EL0) == ~u64{0});
    CHECK(read(PMCEID0_EL0) == 0x67ffbfff);
    CHECK(read(PMCEID1_EL0) == 5);
    CHECK_FALSE(pmu.write_register(PMCEID0_EL0, 0, Level::kernel));
    CHECK_FALSE(pmu.read_register(PMEVCNTR_EL0(6), Level::kernel));
    CHECK_FALSE(pmu.read_register(armv7_pmu::PMCR, Level::kernel));
}

TEST_CASE_METHOD(Version3, "PMUv3's direct registers are those that PMSELR reaches") {
    write(PMEVCNTR_EL0(3), 77);
    write(PMEVTYPER_EL0(3), load_event);
    write(PMSELR_EL0, 3);
    CHECK(read(PMXEVCNTR_EL0) == 77);
    CHECK(read(PMXEVTYPER_EL0) == load_event);
    write(PMSELR_EL0, cycle_counter);
    write(PMXEVTYPER_EL0, PMEVTYPER_P);
    CHECK(read(PMCCFILTR_EL0) == PMEVTYPER_P);
}

TEST_CASE_METHOD(Version3, "PMUv3 counts at a level whose two filter bits agree") {
    const std::vector<std::pair<u32, u64>> cases = {{0, 11},
                                                    {PMEVTYPER_P, 1},
                                                    {PMEVTYPER_U, 10},
                                                    {PMEVTYPER_NSK, 1},
                                                    {PMEVTYPER_P | PMEVTYPER_U, 0},
                                                    {PMEVTYPER_P | PMEVTYPER_NSK | PMEVTYPER_NSU, 10}};
    write(PMCNTENSET_EL0, bit(0) | bit(cycle_counter));
    for (const auto& [filter, expected] : cases) {
        write(PMEVTYPER_EL0(0), filter | load_event);
        write(PMCCFILTR_EL0, filter);
        write(PMCR_EL0, PMCR_E | armv7_pmu::PMCR_P | armv7_pmu::PMCR_C);
        for (const Event event : {Event::loads, Event::cycles}) {
            happen(event, 1, Level::user);
            happen(event, 10, Level::kernel);
        }
        CHECK(read(PMEVCNTR_EL0(0)) == expected);
        CHECK(read(PMCCNTR_EL0) == expected);
    }
}

TEST_CASE_METHOD(Version3, "LC moves the cycle counter's overflow to bit 63 and drops its divider") {
    write(PMCNTENSET_EL0, bit(cycle_counter));
    write(PMINTENSET_EL1, bit(cycle_counter));
    write(PMCR_EL0, PMCR_E);
    happen(Event::cycles, wrap);
    CHECK(irq.read());
    CHECK(read(PMCCNTR_EL0) == wrap);

    write(PMOVSCLR_EL0, bit(cycle_counter));
    write(PMCR_EL0, PMCR_E | PMCR_LC | PMCR_D);
    happen(Event::cycles, wrap);
    CHECK_FALSE(irq.read());
    CHECK(read(PMCCNTR_EL0) == 2 * wrap);
    write(PMCCNTR_EL0, -u64{5});
    CHECK(allowance() == 5);
    happen(Event::cycles, 5);
    CHECK(irq.read());
}

TEST_CASE_METHOD(Version3, "An odd counter on CHAIN counts the wraps of the even one below") {
    for (const unsigned low : {0U, 3U}) {
        write(PMEVTYPER_EL0(low), load_event);
        write(PMEVTYPER_EL0(low + 1), chain_event);
        write(PMCNTENSET_EL0, 0b11 << low);
    }
    write(PMINTENSET_EL1, bit(1));
    write(PMCR_EL0, PMCR_E);
    happen(Event::loads, 3 * wrap + 7);
    CHECK(read(PMEVCNTR_EL0(0)) == 7);
    CHECK(read(PMEVCNTR_EL0(1)) == 3);
    CHECK(read(PMEVCNTR_EL0(4)) == 0);
    CHECK(read(PMOVSCLR_EL0) == (bit(0) | bit(3)));
    CHECK_FALSE(irq.read());

    write(PMCNTENCLR_EL0, bit(1));
    happen(Event::loads, wrap);
    CHECK(read(PMEVCNTR_EL0(1)) == 3);

    write(PMCNTENSET_EL0, bit(1));
    write(PMEVCNTR_EL0(1), wrap - 1);
    happen(Event::loads, wrap - 8);
    CHECK_FALSE(irq.read());
    happen(Event::loads, 1);
    CHECK(irq.read());
}

TEST_CASE_METHOD(Version3, "PMOVSSET raises the interrupt") {
    write(PMCR_EL0, PMCR_E);
    write(PMINTENSET_EL1, bit(2));
    CHECK_FALSE(irq.read());
    write(PMOVSSET_EL0, bit(2));
    CHECK(irq.read());
}

TEST_CASE_METHOD(Version3, "Each bit of PMUSERENR opens its own accesses to EL0") {
    const auto opened_by = [&](u32 enables) {
        write(PMUSERENR_EL0, enables);
        std::string opened;
        for (const SystemRegister id :
             {PMCCNTR_EL0, PMEVCNTR_EL0(1), PMSELR_EL0, PMSWINC_EL0, PMCR_EL0, PMINTENSET_EL1}) {
            opened += pmu.read_register(id, Level::user) ? 'r' : '-';
            opened += pmu.write_register(id, 0, Level::user) ? "w " : "- ";
        }
        return opened;
    };
    CHECK(opened_by(0) == "-- -- -- -- -- -- ");
    CHECK(opened_by(PMUSERENR_CR) == "r- -- -- -- -- -- ");
    CHECK(opened_by(PMUSERENR_ER) == "-- r- rw -- -- -- ");
    CHECK(opened_by(PMUSERENR_SW) == "-- -- -- -w -- -- ");
    CHECK(opened_by(PMUSERENR_EN) == "rw rw rw -w rw -- ");
}

TEST_CASE("A dump of PMUv3 shows each register once and under its AArch64 name") {
    const PmuBench<ArmPmu> bench(ArmPmuSettings{.version3 = true, .counters = 1});
    CHECK(describe(bench.pmu.all_registers()) ==
          "PMCR_EL0/32=41000800 PMCNTENSET_EL0/32=0 PMINTENSET_EL1/32=0 PMOVSCLR_EL0/32=0 PMUSERENR_EL0/32=0 "
          "PMSELR_EL0/32=0 PMEVTYPER0_EL0/32=0 PMEVCNTR0_EL0/32=0 PMCCFILTR_EL0/32=0 PMCCNTR_EL0/64=0");
}

TEST_CASE_METHOD(Version3, "PMUv3 logs the overflows of both halves of a chain and of a software increment") {
    write(PMEVTYPER_EL0(1), chain_event);
    write(PMEVCNTR_EL0(0), wrap - 1);
    write(PMEVCNTR_EL0(1), wrap - 1);
    write(PMCNTENSET_EL0, bit(0) | bit(1));
    write(PMINTENSET_EL1, bit(1));
    write(PMCR_EL0, PMCR_E);
    CapturedLog log(Subsystem::pmu, LogLevel::trace);
    write(PMSWINC_EL0, bit(0));
    CHECK(read(PMCCNTR_EL0) == 0);
    CHECK(log.take() == LogTexts{"trace cpu1 pmu: write PMSWINC_EL0 = 0x00000001",
                                 "debug cpu1 pmu: PMEVCNTR0_EL0 overflows, with its interrupt disabled",
                                 "debug cpu1 pmu: PMEVCNTR1_EL0 overflows",
                                 "debug cpu1 pmu: the interrupt line rises",
                                 "trace cpu1 pmu: read PMCCNTR_EL0 = 0x0000000000000000"});
}

}  // namespace pmusim::test
