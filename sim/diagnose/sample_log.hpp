#pragma once

// The sample log is what the reader keeps of the records. Its totals are exact, and the rest is bounded: of a
// long recording it keeps stretches, evenly spread, and so the patterns within them.

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace pmusim::diagnose {

struct LoggedSample {
    enum class Kind : u8 { user, kernel, other, throttle, unthrottle };
    static constexpr u16 no_cpu = std::numeric_limits<u16>::max();

    Nanoseconds time = 0;
    u64 period = 0;
    u64 pc = 0;
    /// This is the first return address that the walk of the user stack found, or 0.
    u64 caller = 0;
    u32 tid = 0;
    /// Records of one stretch followed each other in the file, with none left out.
    u32 stretch = 0;
    u16 event = 0;
    u16 cpu = no_cpu;
    Kind kind = Kind::user;

    bool is_sample() const { return kind < Kind::throttle; }
};

struct SampleLog {
    static constexpr std::size_t stretch_length = 4096;
    static constexpr std::size_t most_stretches = 64;
    static constexpr std::size_t most_points = 1 << 17;
    static constexpr std::size_t most_tasks = 1 << 16;
    static constexpr std::size_t most_mappings = 1 << 16;

    struct Span {
        Nanoseconds first = std::numeric_limits<Nanoseconds>::max();
        Nanoseconds last = 0;

        bool is_empty() const { return first > last; }
        Nanoseconds length() const { return is_empty() ? 0 : last - first; }
        void reach(Nanoseconds time) { *this = {std::min(first, time), std::max(last, time)}; }
    };

    struct EventTotals {
        Span span;
        u64 kernel_samples = 0;
        std::vector<u64> samples_by_cpu;
    };

    struct Task {
        /// Each time is 0 if the file has no such record.
        Nanoseconds forked = 0;
        Nanoseconds exited = 0;
    };

    /// Counts one record, and returns whether it is in a stretch that is kept.
    bool keeps_next() {
        if (records_seen % stretch_length == 0) {
            begin_stretch();
        }
        ++records_seen;
        return is_in_kept_stretch;
    }

    void keep(LoggedSample sample) {
        sample.stretch = stretch_stride == 1 ? 0 : (records_seen - 1) / stretch_length;
        stretches.push_back(sample);
    }

    /// Counts one sample, and returns whether it is to be added to `points`.
    bool plots_next() {
        if ((samples_seen++ & (point_stride - 1)) != 0) {
            return false;
        }
        if (points.size() == most_points) {
            thin_points();
        }
        return true;
    }

    void add_mapping(u64 start, u64 length);
    bool is_mapped(u64 address) const;
    bool is_whole() const { return stretch_stride == 1; }

    std::vector<EventTotals> events;
    std::vector<LoggedSample> stretches;
    /// This has one of every `point_stride` samples, for the charts.
    std::vector<LoggedSample> points;
    u64 point_stride = 1;
    /// This spans the times of the records that the kernel wrote about tasks.
    Span task_span;
    std::map<u32, Task> tasks;
    /// This is the name of the last program that a recorded task started.
    std::string program;
    /// These are the ends of the code that any task mapped, by their starts. They do not overlap.
    std::map<u64, u64> mappings;

    u64 records_seen = 0;
    u64 samples_seen = 0;
    u64 stretch_stride = 1;
    bool is_in_kept_stretch = true;

private:
    void begin_stretch();
    void thin_points();
};

}  // namespace pmusim::diagnose
