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
    /// One for each CPU.
    std::vector<u64> ids;
};

struct RecordingSettings {
    std::string path;
    /// In the order of record::EventId::index.
    std::vector<RecordedEvent> events;
    /// In order of address, with no gaps.
    std::vector<KernelSymbol> kernel_symbols;
    /// Whether to put those, and copies of the programs and libraries, into perf's build-id cache.
    bool cache_kernel_symbols = true;
    /// Whether to end with a LOST_SAMPLES record for each event and CPU that lost any.
    bool counts_lost_samples = false;
    /// For the header: as uname gives them, such as "armv7l".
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
    /// Completes the file, which until then is not at its path, and returns its size.
    virtual u64 commit() = 0;
};

/// Throws if the path cannot be written.
std::unique_ptr<PerfDataWriter> open_perf_data(const RecordingSettings& settings);

}  // namespace pmusim
