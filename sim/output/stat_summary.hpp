#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sim/analysis/run.hpp"

namespace pmusim {

struct StatLayout {
    /// If there is a separator, each event is a line of fields, as with `perf stat -x`.
    std::optional<std::string> separator;
    /// If this is true, the true counts and perf's errors are shown too.
    bool truth = false;
};

/// Returns the counts, laid out as `perf stat` prints them.
std::string stat_summary(const RunPlan& plan, const RunResult& result, const StatLayout& layout);

/// Prints the lines of `stat -I`.
class IntervalPrinter final : public JournalSubscriber {
public:
    using Print = std::function<void(const std::string&)>;

    IntervalPrinter(const std::vector<EventRequest>& requests, StatLayout layout, Print print)
        : requests_(requests), layout_(std::move(layout)), print_(std::move(print)) {}

    void receive(Picoseconds when, const Record& record) override;

private:
    const std::vector<EventRequest>& requests_;
    StatLayout layout_;
    Print print_;
    u64 intervals_ = 0;
};

}  // namespace pmusim
