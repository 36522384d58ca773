#include "devices/timers/prescaler.hpp"

#include <catch2/catch.hpp>

namespace pmusim::test {
namespace {

/// A tick takes one picosecond, so that times and ticks are the same numbers.
constexpr Clock unit_clock(picoseconds_per_second);

}  // namespace

TEST_CASE("A prescaler carries spare ticks over until it is restarted") {
    Prescaler prescaler(unit_clock);
    CHECK(prescaler.catch_up(10) == 0);
    prescaler.configure(true, 4);
    CHECK(prescaler.catch_up(21) == 2);
    prescaler.configure(true, 4);
    CHECK(prescaler.time_after(1) == 22);
    CHECK(prescaler.catch_up(23) == 1);
    prescaler.restart();
    CHECK(prescaler.time_after(1) == 27);
    CHECK(prescaler.catch_up(26) == 0);
    prescaler.configure(true, 3);
    CHECK(prescaler.time_after(2) == 32);
}

TEST_CASE("A step that is too far off or of a stopped prescaler never comes") {
    Prescaler prescaler(unit_clock);
    CHECK(prescaler.time_after(1) == never);
    prescaler.configure(true, 256);
    CHECK(prescaler.time_after(bit(60)) == never);
}

}  // namespace pmusim::test
