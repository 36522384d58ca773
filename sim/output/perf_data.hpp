#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernel/common/journal.hpp"
#include "kernel/common/kernel_symbol.hpp"
#include "kernel/perf/event_request.hpp"

namespace pmusim {

inline constexpr std::string_view perf_data_magic = "PERFILE2";

struct RecordedEvent {
    /// The event's attributes lay out its records.
    EventRequest request;
    /// The event has one id for each ring buffer. A record names its event by one of them.
    std::vector<u64> ids;
};

struct RecordingSettings {
    /// The records' times are those of this clock. It read `reading` when the date was `date`.
    struct Clock {
        int id = 0;
        Nanoseconds date = 0;
        Nanoseconds reading = 0;
    };

    std::string path;
    /// There is at least one event.
    std::vector<RecordedEvent> events;
    /// The symbols are sorted by address, and leave no gaps.
    std::vector<KernelSymbol> kernel_symbols;
    /// If this is set, the kernel's symbols and copies of the mapped files go into perf's build-id cache.
    bool cache_kernel_symbols = true;
    /// If this is set, the recording has the build ids of the mapped files.
    bool identifies_programs = true;
    /// If this is set, the records end with a LOST_SAMPLES record for each event and CPU that lost samples.
    bool counts_lost_samples = false;
    /// The records are compressed at this level of Zstandard's, unless it is 0.
    int compression_level = 0;
    /// The remaining members go into the feature sections. The machine is named as by uname, such as
    /// "armv7l".
    std::string machine;
    std::string release;
    std::string hostname;
    std::string cpu_description;
    unsigned cpu_count = 1;
    std::string cpu_id;
    u64 memory_bytes = 0;
    /// This is the version of the tool that made the recording.
    std::string version;
    std::vector<std::string> command_line;
    /// Each PMU has a name, and the number that stands for it in `perf_event_attr::type`.
    std::vector<std::pair<std::string, u32>> pmus;
    std::optional<Clock> clock;
};

/// Streams the journal's ring-buffer records into a perf.data file. For "-" and for any pipe it writes
/// perf's pipe format, whose reader never seeks.
class PerfDataWriter : public JournalSubscriber {
public:
    /// Completes the file, moves it to its path, and returns its size.
    virtual u64 commit() = 0;
};

/// Throws if the path cannot be written.
std::unique_ptr<PerfDataWriter> open_perf_data(const RecordingSettings& settings);

}  // namespace pmusim
