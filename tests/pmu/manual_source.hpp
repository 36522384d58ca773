#pragma once

#include "base/event_source.hpp"

namespace pmusim::test {

/// Totals that a test moves by hand.
class ManualSource final : public EventSource {
public:
    const EventTotals& totals() const override { return totals_; }
    void happen(Event event, u64 times, Level level = Level::user) { totals_.at(level)[event] += times; }

private:
    EventTotals totals_;
};

}  // namespace pmusim::test
