#include "pmu/counter_bank.hpp"

#include <catch2/catch.hpp>

#include "base/clock.hpp"
#include "base/random.hpp"
#include "tests/pmu/manual_source.hpp"

namespace pmusim::test {

TEST_CASE("A counter counts only at its levels") {
    ManualSource source;
    CounterBank bank(source);
    bank.configure(0, {.events = set_of(Event::loads), .levels = {.user = false}});
    bank.set_running(1);
    source.happen(Event::loads, 5, Level::user);
    source.happen(Event::loads, 3, Level::kernel);
    bank.catch_up();
    CHECK(bank.value(0) == 3);
    Budget budget;
    bank.add_allowances(Level::user, budget);
    CHECK(budget.empty());
    bank.add_allowances(Level::kernel, budget);
    CHECK(budget.size() == 1);
}

TEST_CASE("A 64-bit counter can overflow at either width") {
    ManualSource source;
    CounterBank bank(source);
    bank.configure(0, {.events = set_of(Event::cycles), .width = 64, .overflow_width = 32});
    bank.configure(1, {.events = set_of(Event::cycles), .width = 64, .overflow_width = 64});
    bank.set_running(3);
    Budget budget;
    bank.add_allowances(Level::user, budget);
    CHECK(budget.at(0).remaining == bit(32));
    CHECK(budget.at(1).remaining == never);

    source.happen(Event::cycles, bit(32));
    bank.catch_up();
    CHECK(bank.value(0) == bit(32));
    CHECK(bank.overflows() == 1);

    bank.set_value(1, never);
    source.happen(Event::cycles, 1);
    bank.catch_up();
    CHECK(bank.value(1) == 0);
    CHECK(bank.overflows() == 3);
}

TEST_CASE("An allowance ends exactly at the overflow") {
    Random random(1, "allowances");
    for (int round = 0; round < 200; ++round) {
        ManualSource source;
        CounterBank bank(source);
        bank.configure(0, {.events = set_of(Event::cycles), .divider_shift = round % 2 == 0 ? 0U : 6U});
        bank.set_value(0, bit(32) - 300 - random.below(1000));
        bank.set_running(1);
        source.happen(Event::cycles, random.below(100));
        bank.catch_up();
        source.happen(Event::cycles, random.below(100));

        Budget budget;
        bank.add_allowances(Level::user, budget);
        source.happen(Event::cycles, budget.at(0).remaining - 1);
        bank.catch_up();
        REQUIRE(bank.overflows() == 0);
        source.happen(Event::cycles, 1);
        bank.catch_up();
        REQUIRE(bank.overflows() == 1);
        REQUIRE(bank.value(0) == 0);
    }
}

}  // namespace pmusim::test
