#pragma once

#include <utility>
#include <vector>

#include "kernel/common/journal.hpp"
#include "kernel/records/ring_losses.hpp"

namespace pmusim {

/// Models one of `perf record`'s ring buffers, together with its reader. The reader wakes when the buffer is
/// half full, and has drained it into the journal `reader_delay` later. It runs on no simulated CPU, so it
/// costs the program nothing. The buffer keeps typed records, and only counts the bytes that they would take.
class RingBuffer {
public:
    RingBuffer(u64 capacity, Picoseconds reader_delay, const Journal& journal)
        : capacity_(capacity), reader_delay_(reader_delay), journal_(journal) {}

    /// Every record but a sample takes the space that it would in this format.
    static constexpr RecordFormat side_band_format{.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                                   .sample_id_all = true};

    /// Writes a record that takes `bytes` of space. Returns false if it does not fit, and so is dropped.
    template <typename Kind>
    bool write(Picoseconds now, const Kind& written, u64 bytes) {
        if (now >= drained_at_) {
            drain();
        }
        return losses_.write_or_drop(side_band_format, capacity_ - used_, written, bytes,
                                     [this, now](const auto& kept, u64 size) { append(now, kept, size); });
    }

    template <typename Kind>
    void write_side_band(Picoseconds now, const Kind& written) {
        write(now, written, encoded_size(side_band_format, written));
    }

    /// Moves the records to the journal, each with the time at which it was written. The tool calls this
    /// once more when the program has ended.
    void drain();
    /// The count includes records that no LOST record has reported yet.
    u64 dropped_records() const { return losses_.total(); }

private:
    void append(Picoseconds now, Record record, u64 bytes);

    u64 capacity_;
    Picoseconds reader_delay_;
    const Journal& journal_;
    std::vector<std::pair<Picoseconds, Record>> records_;
    u64 used_ = 0;
    /// The reader will have drained the buffer at this time, which is `never` while it sleeps.
    Picoseconds drained_at_ = never;
    RingLosses losses_;
};

}  // namespace pmusim
