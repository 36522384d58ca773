#pragma once

#include <deque>
#include <utility>

#include "kernel/common/journal.hpp"
#include "kernel/records/ring_losses.hpp"

namespace pmusim {

/// Models one of `perf record`'s ring buffers, together with its reader. The reader has drained the buffer
/// into the journal `reader_delay` after it wakes. It runs on no simulated CPU, so it costs the program
/// nothing. The buffer keeps typed records, and only counts the bytes that they would take.
class RingBuffer {
public:
    enum class Reader : u8 {
        wakes_at_half,
        wakes_at_each_record,
        /// The buffer is read only when the run has ended, and new records overwrite the oldest.
        reads_at_end,
    };

    RingBuffer(u64 capacity, Picoseconds reader_delay, const Journal& journal,
               Reader reader = Reader::wakes_at_half)
        : capacity_(capacity), reader_delay_(reader_delay), journal_(journal), reader_(reader) {}

    /// Writes a record that takes `bytes` of space. Returns false if it does not fit, and so is dropped. A
    /// LOST record that must precede it is laid out in `format`.
    template <typename Kind>
    bool write(Picoseconds now, const Kind& written, u64 bytes, const RecordFormat& format = {}) {
        if (reader_ == Reader::reads_at_end) {
            return overwrite(now, written, bytes);
        }
        if (now >= drained_at_) {
            drain();
        }
        return losses_.write_or_drop(format, capacity_ - used_, written, bytes,
                                     [this, now](const auto& kept, u64 size) { append(now, kept, size); });
    }

    /// Moves the records to the journal, each with the time at which it was written. The tool calls this
    /// once more when the program has ended.
    void drain();
    /// The count includes records that no LOST record has reported yet, and those that were overwritten.
    u64 dropped_records() const { return losses_.total() + overwritten_; }

private:
    struct Entry {
        Picoseconds when = 0;
        Record record;
        u64 bytes = 0;
    };

    void append(Picoseconds now, Record record, u64 bytes);
    bool overwrite(Picoseconds now, Record record, u64 bytes);
    void discard_oldest();

    u64 capacity_;
    Picoseconds reader_delay_;
    const Journal& journal_;
    Reader reader_;
    std::deque<Entry> entries_;
    u64 used_ = 0;
    /// The reader will have drained the buffer at this time, which is `never` while it sleeps.
    Picoseconds drained_at_ = never;
    RingLosses losses_;
    u64 overwritten_ = 0;
};

}  // namespace pmusim
