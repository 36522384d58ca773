#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/diagnose/input.hpp"
#include "sim/diagnose/perf_header.hpp"
#include "sim/diagnose/sample_log.hpp"

struct ZSTD_DCtx_s;

namespace pmusim::diagnose {

/// Reads the records of a recording into its counts and its sample log.
class PerfRecords {
public:
    PerfRecords(Recording& recording, PerfHeader& header, SampleLog& log);

    /// Reads up to the offset `end`, or else to the end of the input. If the records are damaged or cut
    /// short, it stops there, says so in the recording, and returns false.
    bool read(Input& input, std::optional<u64> end);

private:
    struct Extent {
        perf_event_header header{};
        /// The size includes the header. A few kinds of record are followed by a payload that it leaves out.
        u64 size = 0;
        u64 payload = 0;
    };

    /// `start` must hold a header, and should hold the first field too.
    Extent extent_of(std::string_view start) const;
    /// Each of these returns false if the record is damaged.
    bool take(const perf_event_header& header, std::string_view body);
    bool take_sample(const perf_event_header& header, std::string_view body);
    bool take_side_band(const perf_event_header& header, std::string_view body);
    bool take_tool_record(const perf_event_header& header, std::string_view body);
    bool take_compressed(std::string_view bytes);
    bool take_unpacked();
    void take_throttle(const record::Throttle& throttle, bool has_task);
    void count_on_cpu(SampleLog::EventTotals& totals, u32 cpu);
    void follow_new_events();

    Recording& recording_;
    PerfHeader& header_;
    SampleLog& log_;
    /// These formats end before the fields that only a kept sample needs, and after them.
    std::vector<RecordFormat> short_formats_;
    std::vector<RecordFormat> long_formats_;
    /// This is the offset of the event's id in a sample, if the samples have one and there is a choice.
    std::optional<std::size_t> id_offset_;
    std::size_t cpu_cells_ = 0;
    // These are kept between samples so that their vectors are allocated once.
    record::Sample sample_;
    SampleExtras extras_;

    std::shared_ptr<ZSTD_DCtx_s> zstd_;
    /// A record may start in one compressed record and end in the next, so the rest waits here.
    std::string unpacked_;
    std::size_t unpacked_size_ = 0;
    u64 unpacked_to_skip_ = 0;
    bool is_unpacking_ = false;
};

}  // namespace pmusim::diagnose
