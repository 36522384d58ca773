#include "base/events.hpp"

#include <map>
#include <vector>

#include <catch2/catch.hpp>

#include "base/event_source.hpp"

namespace pmusim::test {
namespace {

std::vector<unsigned> positions_in(EventSet events) {
    std::vector<unsigned> positions;
    for_each_bit(events, [&](unsigned position) { positions.push_back(position); });
    return positions;
}

}  // namespace

TEST_CASE("An EventSet holds events above the 64th") {
    const EventSet events =
        set_of(Event::cycles) | set_of(Event{63}) | set_of(Event{64}) | set_of(Event{127});
    CHECK(positions_in(events) == std::vector<unsigned>{0, 63, 64, 127});
    CHECK(positions_in(events & ~set_of(Event{64})) == std::vector<unsigned>{0, 63, 127});
}

// Platforms that embed the PMU may contain code like this. Catch2 cannot print an EventSet, so comparisons
// of them have parentheses of their own.
TEST_CASE("Code that treats an EventSet as a 64-bit integer compiles and works") {
    constexpr auto stores = static_cast<unsigned>(Event::stores);
    EventSet events = 0;
    CHECK((events == 0));
    events |= bit(stores);
    events = events | set_of(Event::cycles);
    CHECK(((events & bit(stores)) != 0));
    CHECK(((events & set_of(Event::loads)) == 0));
    CHECK(test_bit(events, stores));

    std::map<u32, EventSet> by_number = {{0x00, 0}, {0x07, bit(stores)}, {0x11, events}};
    CHECK((by_number[0x07] == set_of(Event::stores)));
    CHECK((by_number[0x99] == 0));

    EventTotals totals;
    totals.user[Event::stores] = 3;
    totals.kernel[Event::cycles] = 10;
    const Allowance allowance{.events = bit(stores), .remaining = 1};
    CHECK(totals.sum(allowance.events) == 3);
    CHECK(totals.sum(by_number[0x11]) == 13);
    CHECK(totals.sum(0) == 0);
}

}  // namespace pmusim::test
