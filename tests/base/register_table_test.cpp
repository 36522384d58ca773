#include "base/register_table.hpp"

#include <catch2/catch.hpp>

#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

struct Device : sc_core::sc_module {
    explicit Device(const sc_core::sc_module_name& name) : sc_module(name) {}

    u32 plain = 0;
    RegisterTable table{
        0x20,
        {{.name = "PLAIN", .offset = 0x0, .reset = 0x11223344, .writable = 0x0fffffff, .storage = &plain},
         {.name = "ID", .offset = 0x4, .reset = 0xabcd},
         {.name = "WHO", .offset = 0x10, .count = 2, .read = [](const RegisterAccess& access) {
              return access.initiator * 10 + access.index;
          }}}};
    RegisterSocket socket{"socket", table, 3};
    RegisterSocket unbound{"unbound", table};
};

}  // namespace

TEST_CASE("A register takes bytes and halves and keeps its read-only bits") {
    Device device("device");
    Master bus(device.socket);
    CHECK(bus.read(0) == 0x11223344);
    CHECK(bus.read(1, 1) == 0x33);
    bus.write(1, 0xee, 1);
    bus.write(2, 0xe5ff, 2);
    CHECK(bus.read(0) == 0x15ffee44);
    bus.write(4, 0);
    CHECK(bus.read(4) == 0xabcd);
    CHECK(bus.read(0x14) == 31);
}

TEST_CASE("A reserved offset reads as zero and a malformed access is refused") {
    Device device("device");
    Master bus(device.socket);
    bus.write(0x1c, 7);
    CHECK(bus.read(0x1c) == 0);
    u64 data = 0;
    CHECK(bus.access(tlm::TLM_READ_COMMAND, 0x20, data, 4) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    CHECK(bus.access(tlm::TLM_READ_COMMAND, 2, data, 4) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    CHECK(bus.access(tlm::TLM_WRITE_COMMAND, 0, data, 8) == tlm::TLM_BURST_ERROR_RESPONSE);
    CHECK(device.plain == 0x11223344);
}

TEST_CASE("A table refuses registers that overlap or lie outside it") {
    CHECK_THROWS_WITH(RegisterTable(16, {{.name = "A", .count = 2}, {.name = "B", .offset = 4}}),
                      "registers A and B overlap");
    CHECK_THROWS_WITH(RegisterTable(16, {{.name = "A", .offset = 12, .count = 2}}),
                      Catch::Contains("within"));
}

}  // namespace pmusim::test
