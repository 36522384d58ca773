#include "sim/diagnose/streams.hpp"

namespace pmusim::diagnose {
namespace {

// A running task is unthrottled by the next tick, so the rest of a longer spell is time off the CPU.
constexpr double longest_tick = 0.01;

void add_spell(double from, double to, SamplePatterns& patterns) {
    const double length = std::min(to - from, longest_tick);
    patterns.throttled_spells.add(length, from);
    patterns.throttled_seconds += length;
    SampleSeries& series = patterns.series;
    if (series.throttled.empty()) {
        return;
    }
    const double first = from / series.bin_seconds;
    const double last =
        std::min((from + length) / series.bin_seconds, static_cast<double>(series.throttled.size()));
    for (auto bin = static_cast<std::size_t>(std::min(first, last)); static_cast<double>(bin) < last; ++bin) {
        const auto start = static_cast<double>(bin);
        series.throttled[bin] += std::min(last, start + 1) - std::max(first, start);
    }
}

}  // namespace

void find_throttle_patterns(const EventStreams& streams, SamplePatterns& patterns) {
    constexpr std::size_t least_ticks = 5;
    std::vector<double> between;
    std::vector<double> just_before;
    std::vector<double> unthrottle_gaps;
    for (const Stream stream : streams.records) {
        std::vector<double> sample_times;
        std::optional<double> throttled_at;
        std::optional<double> unthrottled_at;
        for (const LoggedSample& record : stream) {
            const double now = streams.seconds_at(record.time);
            if (record.kind == LoggedSample::Kind::throttle) {
                // The overflow that throttles the event still writes its sample, after this record.
                if (!sample_times.empty() || unthrottled_at) {
                    const auto recent =
                        sample_times.end() - std::ranges::lower_bound(sample_times, now - longest_tick);
                    between.push_back(static_cast<double>(sample_times.size() + 1));
                    just_before.push_back(static_cast<double>(recent + 1));
                }
                throttled_at = now;
            } else if (record.kind == LoggedSample::Kind::unthrottle) {
                if (throttled_at) {
                    add_spell(*throttled_at, now, patterns);
                }
                if (unthrottled_at) {
                    unthrottle_gaps.push_back(now - *unthrottled_at);
                }
                throttled_at.reset();
                unthrottled_at = now;
                sample_times.clear();
            } else {
                sample_times.push_back(now);
            }
        }
    }
    patterns.samples_between_throttles = median(std::move(between));
    patterns.samples_just_before_throttle = median(std::move(just_before));
    if (unthrottle_gaps.size() >= least_ticks) {
        patterns.tick_hz = hz_of_tick(median(std::move(unthrottle_gaps)).value_or(0));
    }
    if (patterns.tick_hz && patterns.samples_between_throttles) {
        patterns.rate_limit = *patterns.tick_hz * *patterns.samples_between_throttles;
    }
}

}  // namespace pmusim::diagnose
