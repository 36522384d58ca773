#include "devices/periodic_device.hpp"

#include <catch2/catch.hpp>

#include "tests/support/captured_log.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {

TEST_CASE("A periodic device withdraws a request at its deadline and counts it") {
    PeriodicDevice device("device", {.period = 1000, .deadline = 300});
    Master bus(device.socket());
    Line irq;
    CapturedLog log(Subsystem::irq, LogLevel::warn);
    device.irq().bind(irq);
    run_until(50);
    CHECK(Alarm::next() == never);
    bus.write(periodic_device::CONTROL, periodic_device::CONTROL_ENABLE);

    expect_rise_at(irq, 1050);
    run_until(1349);
    CHECK(bus.read(periodic_device::STATUS) == periodic_device::STATUS_REQUEST);
    bus.write(periodic_device::STATUS, periodic_device::STATUS_REQUEST);
    expect_rise_at(irq, 2050);
    CHECK(device.missed_deadlines() == 0);
    run_until(2350);
    CHECK_FALSE(irq.read());
    CHECK(device.missed_deadlines() == 1);
    CHECK(log.take() == LogTexts{"warn device: the request was not served by its deadline"});
    expect_rise_at(irq, 3050);
    bus.write(periodic_device::CONTROL, 0);
    CHECK_FALSE(irq.read());
    CHECK(Alarm::next() == never);
}

}  // namespace pmusim::test
