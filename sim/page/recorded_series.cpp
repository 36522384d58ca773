#include "sim/page/recorded_series.hpp"

#include <cmath>
#include <vector>

#include <nlohmann/json.hpp>

#include "sim/diagnose/sample_patterns.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

/// Three decimals are all that a chart can show, and keep the page small.
Json sums(const std::vector<double>& bins, double factor = 1) {
    constexpr double precision = 1000;
    Json values = Json::array();
    for (const double value : bins) {
        values.push_back(std::round(value * factor * precision) / precision);
    }
    return values;
}

/// A sample's period passed before the sample, so each range reaches back to the one before.
Json period_ranges(const diagnose::SampleSeries& series) {
    Json ranges = Json::array();
    double from = 0;
    for (std::size_t bin = 0; bin < series.samples.size(); ++bin) {
        if (series.samples[bin] > 0) {
            const double to = static_cast<double>(bin + 1) * series.bin_seconds;
            ranges.push_back({ranges.empty() ? to - series.bin_seconds : from, to, series.least_period[bin],
                              series.most_period[bin]});
            from = to;
        }
    }
    return ranges;
}

}  // namespace

Json recorded_series(const diagnose::RecordedEvent& event) {
    const diagnose::SampleSeries& series = event.patterns->series;
    if (series.samples.empty()) {
        return nullptr;
    }
    const Json none = Json::array();
    return {{"bin_seconds", series.bin_seconds},
            {"frequency", event.frequency},
            {"period", event.period},
            {"is_clock", event.kind == diagnose::EventKind::clock},
            {"samples", sums(series.samples)},
            {"true_events", sums(series.sources, event.event_rate.value_or(0) * series.bin_seconds)},
            {"counted_events", none},
            {"counting", sums(series.sources)},
            {"paused", none},
            {"throttled", event.records.throttles > 0 ? sums(series.throttled) : none},
            {"waiting", none},
            {"periods", period_ranges(series)}};
}

}  // namespace pmusim
