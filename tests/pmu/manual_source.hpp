#pragma once

#include "base/event_source.hpp"

namespace pmusim::test {

/// This event source has totals that grow only when a test calls happen().
class ManualSource final : public EventSource {
public:
    const EventTotals& totals() const override { return totals_; }
    void happen(Event event, u64 times, Level level = Level::user) { totals_.at(level)[event] += times; }

private:
    EventTotals totals_;
};

}  // namespace pmusim::test
