#pragma once

// These functions find the patterns of sample_patterns.hpp in the streams of one event.

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "sim/diagnose/sample_log.hpp"
#include "sim/diagnose/sample_patterns.hpp"

namespace pmusim::diagnose {

/// A stream's records are in the order of their times.
using Stream = std::span<const LoggedSample>;

struct EventStreams {
    /// The first has only the samples, and the second the throttles and unthrottles too.
    std::vector<Stream> samples;
    std::vector<Stream> records;
    Nanoseconds origin = 0;

    double seconds_at(Nanoseconds time) const { return seconds_between(origin, time); }
    static double seconds_between(Nanoseconds from, Nanoseconds to) {
        return from < to ? static_cast<double>(to - from) / nanoseconds_per_second : 0;
    }
};

inline double gap_before(Stream stream, std::size_t index) {
    return EventStreams::seconds_between(stream[index - 1].time, stream[index].time);
}

inline std::optional<double> median(std::vector<double> values) {
    if (values.empty()) {
        return std::nullopt;
    }
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

/// Returns the kernel's HZ if this is the length of one of the usual ticks.
std::optional<unsigned> hz_of_tick(double seconds);

/// Returns the number of samples at the start of the stream that frequency mode's start-up caused.
std::size_t startup_length(Stream stream, const RecordedEvent& event);

/// Sets the event's rates, and the patterns of its gaps and its clock.
void find_gap_patterns(const EventStreams& streams, RecordedEvent& event, SamplePatterns& patterns);

/// Returns whether the sample came late by as much as the next one then came early, as after masked
/// interrupts.
bool is_late(Stream stream, std::size_t index, const RecordedEvent& event);

void find_throttle_patterns(const EventStreams& streams, SamplePatterns& patterns);

}  // namespace pmusim::diagnose
