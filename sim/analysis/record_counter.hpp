#pragma once

#include <vector>

#include "kernel/common/journal.hpp"

namespace pmusim {

/// These are the numbers of records of each kind that the perf tool received.
struct RecordCounts {
    /// This has one count for each requested event.
    std::vector<u64> samples_by_event;
    u64 samples = 0;
    u64 throttles = 0;
    u64 unthrottles = 0;
    u64 lost = 0;
};

class RecordCounter final : public JournalSubscriber {
public:
    explicit RecordCounter(std::size_t events) { counts_.samples_by_event.resize(events); }

    void receive(Picoseconds /*when*/, const Record& record) override {
        if (const auto* sample = std::get_if<record::Sample>(&record)) {
            ++counts_.samples;
            ++counts_.samples_by_event[sample->event.index];
        } else if (const auto* throttle = std::get_if<record::Throttle>(&record)) {
            ++(throttle->throttled ? counts_.throttles : counts_.unthrottles);
        } else if (std::holds_alternative<record::Lost>(record)) {
            ++counts_.lost;
        }
    }

    const RecordCounts& counts() const { return counts_; }

private:
    RecordCounts counts_;
};

}  // namespace pmusim
