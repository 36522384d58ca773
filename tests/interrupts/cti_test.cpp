#include "interrupts/cti.hpp"

#include <catch2/catch.hpp>

#include "tests/support/captured_log.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

using namespace cti;

constexpr unsigned pmu_trigger = 1;
constexpr unsigned irq_trigger = 6;

struct Unit {
    Unit(const char* name, CrossTriggerMatrix& matrix) : cti(name, matrix) {
        cti.trigger_in(pmu_trigger).bind(source);
        cti.trigger_out(irq_trigger).bind(irq);
    }

    void route(unsigned channel) {
        bus.write(LOCKACCESS, unlock_key);
        bus.write(CTIINEN + 4 * pmu_trigger, bit(channel));
        bus.write(CTIOUTEN + 4 * irq_trigger, bit(channel));
        bus.write(CTICONTROL, CTICONTROL_GLBEN);
    }
    void acknowledge() { bus.write(CTIINTACK, bit(irq_trigger)); }

    Cti cti;
    Master bus{cti.socket()};
    Line source;
    Line irq;
};

struct TwoCtis {
    CrossTriggerMatrix matrix;
    Unit first{"first", matrix};
    Unit second{"second", matrix};
};

}  // namespace

TEST_CASE_METHOD(TwoCtis, "A CTI ignores writes while it is locked") {
    CHECK(first.bus.read(LOCKSTATUS) == 3);
    first.bus.write(CTIGATE, 0);
    CHECK(first.bus.read(CTIGATE) == 0xf);
    first.bus.write(LOCKACCESS, unlock_key);
    CHECK(first.bus.read(LOCKSTATUS) == 1);
    first.bus.write(CTIGATE, 0xf5);
    first.bus.write(LOCKACCESS, 0);
    first.bus.write(CTIGATE, 0);
    CHECK(first.bus.read(CTIGATE) == 5);
}

TEST_CASE_METHOD(TwoCtis, "A trigger out stays up until it is acknowledged") {
    first.route(2);
    set_line(first.source, true);
    CHECK(first.irq.read());
    CHECK(systemc_now() == 0);
    CHECK(first.bus.read(CTITRIGINSTATUS) == bit(pmu_trigger));
    set_line(first.source, false);
    first.bus.write(CTIINTACK, ~bit(irq_trigger));
    CHECK(first.irq.read());
    CHECK(first.bus.read(CTITRIGOUTSTATUS) == bit(irq_trigger));
    first.acknowledge();
    CHECK_FALSE(first.irq.read());
}

TEST_CASE_METHOD(TwoCtis, "An early acknowledge takes effect when the source falls and only once") {
    first.route(2);
    set_line(first.source, true);
    first.acknowledge();
    CHECK(first.irq.read());
    set_line(first.source, false);
    CHECK_FALSE(first.irq.read());

    first.acknowledge();
    set_line(first.source, true);
    set_line(first.source, false);
    CHECK(first.irq.read());
}

TEST_CASE_METHOD(TwoCtis, "A disabled CTI neither sends nor receives") {
    first.route(2);
    second.route(2);
    first.bus.write(CTICONTROL, 0);
    set_line(first.source, true);
    CHECK_FALSE(second.irq.read());
    set_line(second.source, true);
    CHECK_FALSE(first.irq.read());
    first.bus.write(CTICONTROL, CTICONTROL_GLBEN);
    CHECK(first.irq.read());
}

TEST_CASE_METHOD(TwoCtis, "A shared channel interrupts both CPUs unless it is gated") {
    first.route(2);
    second.route(3);
    set_line(first.source, true);
    CHECK_FALSE(second.irq.read());
    CHECK(first.bus.read(CTICHOUTSTATUS) == bit(2));
    CHECK(first.bus.read(CTICHINSTATUS) == 0);
    CHECK(second.bus.read(CTICHINSTATUS) == bit(2));

    first.bus.write(CTIGATE, ~bit(2));
    first.acknowledge();
    second.route(2);
    CHECK(first.irq.read());
    CHECK_FALSE(second.irq.read());
    first.bus.write(CTIGATE, bit(2));
    CHECK(second.irq.read());
}

TEST_CASE_METHOD(TwoCtis, "Software sets and clears and pulses channels") {
    first.route(2);
    second.route(3);
    first.bus.write(CTIAPPSET, bit(2));
    first.acknowledge();
    CHECK(first.irq.read());
    CHECK(first.bus.read(CTIAPPSET) == bit(2));
    first.bus.write(CTIAPPCLEAR, bit(2));
    CHECK_FALSE(first.irq.read());

    first.bus.write(CTIAPPPULSE, bit(3));
    CHECK(second.irq.read());
    CHECK(first.bus.read(CTICHOUTSTATUS) == 0);
    second.acknowledge();
    CHECK_FALSE(second.irq.read());
}

TEST_CASE_METHOD(TwoCtis, "A CTI refuses bad wiring") {
    CHECK_THROWS_WITH(first.cti.trigger_in(8), Catch::Contains("no trigger 8"));
    CHECK_THROWS_WITH(first.cti.trigger_in(pmu_trigger), Catch::Contains("two lines"));
    CHECK_THROWS_WITH(first.cti.trigger_out(irq_trigger), Catch::Contains("two lines"));
}

TEST_CASE_METHOD(TwoCtis, "A CTI logs its triggers and what keeps one from passing") {
    CapturedLog log(Subsystem::irq, LogLevel::trace);
    first.bus.write(CTICONTROL, CTICONTROL_GLBEN);
    set_line(first.source, true);
    CHECK(log.take() == LogTexts{"trace first: write CTICONTROL (+0x0) = 0x00000001 is ignored",
                                 "debug first: trigger in 1 rises, but the CTI is disabled"});

    CapturedLog::enable(Subsystem::irq, LogLevel::debug);
    first.route(2);
    set_line(first.source, false);
    first.acknowledge();
    first.cti.reset();
    second.cti.reset();
    CHECK(log.take() == LogTexts{"debug first: trigger out 6 rises", "debug first: trigger in 1 falls",
                                 "debug first: trigger out 6 falls",
                                 "warn first: a reset disables the CTI and clears its routing"});
}

}  // namespace pmusim::test
