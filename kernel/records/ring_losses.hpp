#pragma once

#include <utility>

#include "kernel/records/record_encoder.hpp"

namespace pmusim {

/// Decides which records a ring buffer drops, and reports them in LOST records. The perf tool's ring buffers
/// and those that a guest maps each have one.
class RingLosses {
public:
    /// Models Linux's `perf_output_begin`. If records have been dropped since the last one that was written,
    /// a LOST record in `format` goes first, with the stamp and the event of `next`. Either both fit into
    /// `free_bytes` or neither is written, in which case `next` is dropped and the result is false.
    ///
    /// `append(record, size)` is called for each record that is to be written.
    template <typename Kind, typename Append>
    bool write_or_drop(const RecordFormat& format, u64 free_bytes, const Kind& next, u64 size,
                       Append append) {
        const u64 lost_size = unreported_ > 0 ? encoded_size(format, record::Lost{}) : 0;
        if (lost_size + size > free_bytes) {
            ++total_;
            ++unreported_;
            return false;
        }
        if (unreported_ > 0) {
            append(record::Lost{next.stamp, next.event, std::exchange(unreported_, 0)}, lost_size);
        }
        append(next, size);
        return true;
    }

    /// Returns the number of dropped records, including those that no LOST record has reported yet.
    u64 total() const { return total_; }

private:
    u64 total_ = 0;
    u64 unreported_ = 0;
};

}  // namespace pmusim
