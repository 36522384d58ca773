#include "interrupts/mailbox.hpp"

#include <array>

#include <catch2/catch.hpp>

#include "tests/support/device_bench.hpp"

namespace pmusim::test {

TEST_CASE("A mailbox interrupts its own core until it is empty") {
    Mailbox boxes("mailbox", 2);
    Master bus(boxes.socket());
    std::array<Line, 2> irqs;
    boxes.irq(0).bind(irqs[0]);
    boxes.irq(1).bind(irqs[1]);
    bus.write(mailbox::MBOX_SET(1), 1);
    bus.write(mailbox::MBOX_SET(1), 4);
    CHECK(bus.read(mailbox::MBOX_CLR(1)) == 5);
    bus.write(mailbox::MBOX_CLR(1), 1);
    CHECK_FALSE(irqs[0].read());
    CHECK(irqs[1].read());
    bus.write(mailbox::MBOX_CLR(1), 4);
    CHECK_FALSE(irqs[1].read());
}

}  // namespace pmusim::test
