#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/common/event_attributes.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/common/kernel_symbol.hpp"

namespace pmusim {

inline constexpr std::string_view perf_data_magic = "PERFILE2";

struct RecordedEvent {
    EventRequest request;
    /// The event has one id for each CPU.
    std::vector<u64> ids;
};

struct RecordingSettings {
    std::string path;
    /// There is at least one event, and record::EventId::index is a position in this list.
    std::vector<RecordedEvent> events;
    /// The symbols are sorted by address, and leave no gaps.
    std::vector<KernelSymbol> kernel_symbols;
    /// If this is set, the kernel's symbols and copies of the mapped files go into perf's build-id cache.
    bool cache_kernel_symbols = true;
    /// If this is set, the records end with a LOST_SAMPLES record for each event and CPU that lost samples.
    bool counts_lost_samples = false;
    /// The remaining members go into the feature sections. The machine is named as by uname, such as
    /// "armv7l".
    std::string machine;
    std::string release;
    std::string hostname;
    std::string cpu_description;
    unsigned cpu_count = 1;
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
