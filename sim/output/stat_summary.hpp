#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>

#include "sim/output/stat_lines.hpp"

namespace pmusim {

/// Returns the counts, laid out as `perf stat` prints them. With several runs, it gives their means.
std::string stat_summary(const RunPlan& plan, std::span<const StatRun> runs, const StatLayout& layout);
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
