#pragma once

#include <catch2/catch.hpp>

#include "tests/support/device_bench.hpp"

namespace pmusim::test {

/// Runs up to `time`. An alarm must announce it, or a core would run past it.
inline void expect_rise_at(const Line& line, Picoseconds time) {
    settle();
    CHECK(Alarm::next() == time);
    run_until(time - 1);
    CHECK_FALSE(line.read());
    run_until(time);
    CHECK(line.read());
}

}  // namespace pmusim::test
