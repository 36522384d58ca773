#include "devices/bus.hpp"

#include <catch2/catch.hpp>

#include "devices/snoop_control_unit.hpp"
#include "tests/support/captured_log.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

constexpr u64 scu_address = 0x1000;

struct BusBench {
    BusBench() { bus.map({"the SCU", scu_address, mpcore::scu_size}, scu.socket()); }

    Bus bus{"bus"};
    SnoopControlUnit scu{"scu", 2};
    Master cpu0{bus.cores()};
    Master cpu1{bus.cores()};
};

}  // namespace

TEST_CASE_METHOD(BusBench, "The log names the CPU that accesses a shared device and omits a debugger") {
    CapturedLog log(Subsystem::bus, LogLevel::trace);
    cpu1.write(scu_address + mpcore::SCU_CONTROL, 1);
    CHECK(cpu0.read(scu_address + mpcore::SCU_CONFIGURATION) == 0x31);
    CHECK(bus.peek(0, scu_address + mpcore::SCU_CONTROL) == 1);
    CHECK(log.take() == LogTexts{"trace cpu1 scu: write SCU_CONTROL (+0x0) = 0x00000001",
                                 "trace cpu0 scu: read SCU_CONFIGURATION (+0x4) = 0x00000031"});
}

TEST_CASE_METHOD(BusBench, "The bus warns of an access that nothing answers or that a device refuses") {
    CapturedLog log(Subsystem::bus, LogLevel::warn);
    u64 data = 0;
    CHECK(cpu1.access(tlm::TLM_READ_COMMAND, 0x2000, data, 4) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    CHECK(cpu0.access(tlm::TLM_WRITE_COMMAND, scu_address, data, 8) == tlm::TLM_BURST_ERROR_RESPONSE);
    CHECK(cpu0.read(scu_address) == 0);
    CHECK(log.take() ==
          LogTexts{"warn cpu1 nothing answers the 4-byte read at 0x2000",
                   "warn cpu0 the SCU refuses the 8-byte write at 0x1000 with TLM_BURST_ERROR_RESPONSE"});
}

}  // namespace pmusim::test
