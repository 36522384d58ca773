#pragma once

#include <vector>

#include "kernel/common/journal.hpp"

namespace pmusim {

/// A ring buffer with the tool that reads it. The tool wakes when the buffer is half full, and has emptied it
/// into the journal a set time later. It runs elsewhere, so it costs the program nothing.
class RingBuffer {
public:
    RingBuffer(u64 capacity, Picoseconds reader_delay, const Journal& journal)
        : capacity_(capacity), reader_delay_(reader_delay), journal_(journal) {}

    /// A record that does not fit is dropped. The next that fits comes after a LOST record. Returns whether
    /// it fitted.
    template <typename Kind>
    bool write(Picoseconds now, const Kind& written, u64 bytes) {
        const bool fits = make_room(now, bytes, written.stamp, written.event);
        if (fits) {
            append(now, written, bytes);
        }
        return fits;
    }

    /// What the tool does once more when the program has ended.
    void drain();
    /// All of them, also those that no LOST record has told of yet.
    u64 dropped_records() const { return dropped_; }

    /// What every record but a sample starts and ends with: its header, and the thread and time.
    static constexpr u64 side_record_bytes = 24;

private:
    bool make_room(Picoseconds now, u64 bytes, const record::Stamp& stamp, const record::EventId& event);
    void append(Picoseconds now, Record record, u64 bytes);

    u64 capacity_;
    Picoseconds reader_delay_;
    const Journal& journal_;
    std::vector<std::pair<Picoseconds, Record>> records_;
    u64 used_ = 0;
    Picoseconds drained_at_ = never;
    u64 dropped_ = 0;
    u64 unreported_ = 0;
};

}  // namespace pmusim
