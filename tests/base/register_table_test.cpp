#include "base/register_table.hpp"

#include <catch2/catch.hpp>

#include "tests/support/captured_log.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

struct Device : sc_core::sc_module {
    explicit Device(const sc_core::sc_module_name& name) : sc_module(name) {}

    u32 plain = 0;
    RegisterTable table{
        {Subsystem::bus, "device"},
        0x20,
        {{.name = "PLAIN", .offset = 0x0, .reset = 0x11223344, .writable = 0x0fffffff, .storage = &plain},
         {.name = "ID", .offset = 0x4, .reset = 0xabcd},
         {.name = "WHO", .offset = 0x10, .count = 2, .read = [](const RegisterAccess& access) {
              return access.initiator * 10 + access.index;
          }}}};
    RegisterSocket socket{"socket", table, 3};
    RegisterSocket unbound{"unbound", table};
};

constexpr SystemRegister control = cp15_register(0, 1, 0, 0);
constexpr SystemRegister identity = cp15_register(0, 1, 0, 1);
constexpr SystemRegister command = cp15_register(0, 1, 0, 2);

/// User mode may read CONTROL while it is not zero. The hooks and the handler add to `calls`.
struct Coprocessor {
    u32 stored = 0;
    std::string calls;
    RegisterTable table{
        {Subsystem::pmu, "coprocessor", 2},
        {{.name = "CONTROL",
          .id = control,
          .writable = 0xff,
          .storage = &stored,
          .user_may_read = [this] { return stored != 0; }},
         {.name = "ID", .id = identity, .bits = 64, .reset = bit(40)},
         {.name = "COMMAND", .id = command, .write = [this](const RegisterAccess&) { calls += "handler "; }}},
        {.before_access = [this] { calls += "before "; },
         .after_read = [this] { calls += "after_read "; },
         .after_write = [this] { calls += "after_write "; }}};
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
    CHECK_THROWS_WITH(RegisterTable({}, 16, {{.name = "A", .count = 2}, {.name = "B", .offset = 4}}),
                      "registers A and B overlap");
    CHECK_THROWS_WITH(RegisterTable({}, 16, {{.name = "A", .offset = 12, .count = 2}}),
                      Catch::Contains("within"));
}

TEST_CASE("A table refuses two system registers with one encoding") {
    const std::vector<Register> rows = {{.name = "A", .id = control}, {.name = "B", .id = control}};
    CHECK_THROWS_WITH(RegisterTable({}, rows), "registers A and B have the same encoding");
}

TEST_CASE("A table logs each bus access with its time and width and only at trace level") {
    Device device("device");
    Master bus(device.socket);
    CapturedLog log(Subsystem::bus, LogLevel::debug);
    bus.write(0, 0x01020304);
    CHECK(log.lines().empty());

    CapturedLog::enable(Subsystem::bus, LogLevel::trace);
    run_until(1234);
    bus.write(1, 0xee, 1);
    CHECK(bus.read(0, 2) == 0xee04);
    CHECK(bus.read(0x14) == 31);
    bus.write(4, 1);
    bus.write(0x1c, 7);
    CHECK(device.table.read(0, 0) == 0x1102ee04);
    REQUIRE_FALSE(log.lines().empty());
    CHECK(log.lines().front().time == 1234);
    CHECK(log.take() == LogTexts{"trace cpu3 device: write PLAIN (+0x1) = 0xee",
                                 "trace cpu3 device: read PLAIN (+0x0) = 0xee04",
                                 "trace cpu3 device: read WHO1 (+0x14) = 0x0000001f",
                                 "trace cpu3 device: write ID (+0x4) = 0x00000001 is ignored",
                                 "trace cpu3 device: write reserved (+0x1c) = 0x00000007 is ignored"});
}

TEST_CASE_METHOD(Coprocessor, "The hooks run around an access to a system register unless it is refused") {
    CHECK_FALSE(table.read_register(command, Level::kernel));
    CHECK_FALSE(table.write_register(command, 0, Level::user));
    CHECK(calls.empty());
    CHECK(table.write_register(command, 0, Level::kernel));
    CHECK(table.read_register(identity, Level::kernel).value() == bit(40));
    CHECK(calls == "before handler after_write before after_read ");
}

TEST_CASE_METHOD(Coprocessor, "A table logs why it refuses an access to one of its system registers") {
    CapturedLog log(Subsystem::pmu, LogLevel::trace);
    CHECK_FALSE(table.read_register(control, Level::user));
    CHECK(table.write_register(control, 0x123, Level::kernel));
    CHECK(table.read_register(control, Level::user).value() == 0x23);
    CHECK_FALSE(table.write_register(control, 0, Level::user));
    CHECK_FALSE(table.write_register(identity, 5, Level::kernel));
    CHECK_FALSE(table.read_register(command, Level::kernel));
    CHECK_FALSE(table.read_register(cp15_register(0, 2, 0, 0), Level::kernel));
    CHECK(log.take() ==
          LogTexts{"trace cpu2 coprocessor: read CONTROL is refused in user mode",
                   "trace cpu2 coprocessor: write CONTROL = 0x00000123",
                   "trace cpu2 coprocessor: read CONTROL = 0x00000023",
                   "trace cpu2 coprocessor: write CONTROL = 0x00000000 is refused in user mode",
                   std::string("trace cpu2 coprocessor: write ID = 0x0000000000000005 ") +
                       "is refused because the register is read-only",
                   "trace cpu2 coprocessor: read COMMAND is refused because the register is write-only"});
}

}  // namespace pmusim::test
