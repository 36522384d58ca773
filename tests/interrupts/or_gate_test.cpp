#include "interrupts/or_gate.hpp"

#include <array>

#include <catch2/catch.hpp>

#include "tests/support/device_bench.hpp"

namespace pmusim::test {

TEST_CASE("An OR gate is high while any input is") {
    OrGate gate("gate", 3);
    std::array<Line, 3> inputs;
    Line output;
    for (unsigned index = 0; index < inputs.size(); ++index) {
        gate.input(index).bind(inputs[index]);
    }
    gate.output().bind(output);
    for (const unsigned levels : {0, 1, 3, 2, 6, 7, 5, 4, 0}) {
        for (unsigned index = 0; index < inputs.size(); ++index) {
            set_line(inputs[index], test_bit(levels, index));
        }
        CHECK(output.read() == (levels != 0));
    }
    CHECK(systemc_now() == 0);
}

}  // namespace pmusim::test
