#include <catch2/catch.hpp>

#include "devices/serial/pl011.hpp"
#include "devices/serial/uart16550.hpp"
#include "devices/serial/uart_registers.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

template <typename Device>
struct UartBench {
    UartBench() { uart.irq().bind(irq); }

    void type(std::string_view text) {
        uart.input().assign(text.begin(), text.end());
        uart.receive(text.size());
        settle();
    }

    Device uart{"uart"};
    Master bus{uart.socket()};
    Line irq;
};

}  // namespace

TEST_CASE_METHOD(UartBench<Pl011>, "The PL011 interrupts after sending until that is cleared") {
    using namespace pl011;
    bus.write(UARTIMSC, INT_TX);
    CHECK_FALSE(irq.read());
    bus.write(UARTDR, 'a', 1);
    CHECK(uart.take_output() == "a");
    CHECK(bus.read(UARTMIS, 2) == INT_TX);
    CHECK(irq.read());
    bus.write(UARTICR, INT_ALL);
    CHECK_FALSE(irq.read());
}

TEST_CASE_METHOD(UartBench<Pl011>, "The PL011 interrupts for as long as it holds input") {
    using namespace pl011;
    CHECK_FALSE(uart.listens());
    bus.write(UARTIMSC, INT_RX_TIMEOUT);
    CHECK(uart.listens());
    type("a\xff");
    bus.write(UARTICR, INT_ALL);
    CHECK(bus.read(UARTDR) == 'a');
    CHECK(irq.read());
    CHECK(bus.read(UARTDR) == 0xff);
    CHECK_FALSE(irq.read());
    CHECK((bus.read(UARTFR) & FR_RXFE) != 0);
}

TEST_CASE_METHOD(UartBench<Uart16550>, "The 16550's divisor hides its data and enable registers") {
    using namespace uart16550;
    bus.write(LCR, LCR_DLAB);
    bus.write(RHR, 26);
    bus.write(IER, IER_RHR);
    CHECK(bus.read(RHR) == 26);
    bus.write(LCR, 3);
    CHECK(bus.read(IER) == 0);
    CHECK(uart.take_output().empty());
}

TEST_CASE_METHOD(UartBench<Uart16550>, "The 16550 reports input before an empty transmitter") {
    using namespace uart16550;
    bus.write(IIR, FCR_FIFO_EN);
    bus.write(IER, IER_RHR | IER_THR);
    type("a");
    CHECK(bus.read(IIR) == (IIR_FIFOS | IIR_RHR));
    CHECK(bus.read(RHR) == 'a');
    CHECK(irq.read());
    CHECK(bus.read(IIR) == (IIR_FIFOS | IIR_THR));
    CHECK_FALSE(irq.read());
    bus.write(RHR, 'b');
    CHECK(irq.read());
}

}  // namespace pmusim::test
