#include "kernel/perf/period.hpp"

#include <catch2/catch.hpp>

namespace pmusim {

using Rounding = PerfSettings::Rounding;

TEST_CASE("a stale stamp inflates the period as in the trace of February 2012") {
    const u64 inflated = next_period(3'011'420, 3'011'420, 61'035, 1000, Rounding::toward_zero);
    CHECK(inflated / 10'000 == 880);
    // One tick later the trace has 7,804,304.
    const u64 after_a_tick = next_period(inflated, 7'875'000, 7'812'500, 1000, Rounding::toward_zero);
    CHECK(static_cast<double>(after_a_tick) == Approx(7'804'304).epsilon(0.005));
}

TEST_CASE("small falls of the period are lost unless they round away from zero") {
    const auto after_ideal = [](u64 ideal, Rounding rounding) {
        return next_period(100, ideal, 1'000'000, 1000, rounding);
    };
    CHECK(after_ideal(101, Rounding::toward_zero) == 101);
    CHECK(after_ideal(86, Rounding::toward_zero) == 100);
    CHECK(after_ideal(85, Rounding::toward_zero) == 99);
    CHECK(after_ideal(99, Rounding::away_from_zero) == 99);
    CHECK(next_period(1, 0, 1'000'000, 1000, Rounding::away_from_zero) == 1);
}

}  // namespace pmusim
