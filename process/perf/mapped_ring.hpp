#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernel/perf/event_driver.hpp"
#include "kernel/records/ring_losses.hpp"
#include "process/files/open_file.hpp"
#include "process/memory/shared_pages.hpp"
#include "process/memory/user_memory.hpp"

namespace pmusim::process {

/// Models Linux's `perf_buffer`, which a guest gets by mapping an event. The user page, a
/// `perf_event_mmap_page`, comes first, and the ring of records follows it.
class MappedRing final : public SharedPages {
public:
    struct Options {
        /// The size of the ring is zero or a power of two.
        u64 data_bytes = 0;
        /// New records overwrite old ones if the mapping is read-only, as the reader cannot then set
        /// `data_tail`.
        bool overwrites = false;
        /// The readers are woken each time that this many bytes have been written.
        u64 watermark = 0;
        /// Each record goes below the one before it, and `data_head` falls from zero.
        bool is_backward = false;
    };

    struct UserPageValues {
        /// The count is the page's `offset`, and the times are as of `time` by perf's clock.
        PerfReading reading;
        Nanoseconds time = 0;
        std::optional<UserCounter> counter;
        /// If this is set, perf's clock follows a counter of this rate that user mode can read.
        std::optional<u64> clock_rate;
    };

    /// The mapping keeps `file` open. Throws OutOfMemory.
    MappedRing(FrameAllocator& frames, const DataModel& model, const Options& options,
               std::shared_ptr<OpenFile> file);

    u64 data_bytes() const { return options_.data_bytes; }
    bool belongs_to(const OpenFile* file) const { return file_.get() == file; }
    bool is_paused() const { return paused_; }
    void set_paused(bool paused) { paused_ = paused; }
    /// Models Linux's `perf_event_update_userpage`.
    void update_user_page(const UserPageValues& values);

    /// Writes a record in the format of its event. Returns false if the record is lost.
    template <typename Kind>
    bool append(const RecordFormat& format, const Kind& next) {
        pending_.clear();
        const bool fits = losses_.write_or_drop(
            format, free_bytes(), next, encoded_size(format, next), [&](const auto& kept, u64 /*size*/) {
                encode_record(format, kept, encoded_);
                pending_.insert(pending_.end(), encoded_.begin(), encoded_.end());
            });
        if (fits) {
            copy_in(pending_);
            publish_head();
        }
        return fits;
    }

    /// Counts a sample, and wakes the readers after every `wakeup_events` of them.
    void count_wakeup_event(u64 wakeup_events);

    /// Returns whether the readers have been woken since the last call.
    bool take_wakeup() { return std::exchange(woken_, false); }
    /// Adds a file whose event writes to this ring, so that a wakeup reaches the tasks that poll it.
    void add_reader(const std::weak_ptr<OpenFile>& file) { readers_.push_back(file); }

private:
    bool fill(u64 offset, std::span<u8> /*page*/) const override {
        return offset < page_size + options_.data_bytes;
    }
    void store(u64 offset, unsigned size, u64 value);
    u64 head() const { return options_.is_backward ? -written_ : written_; }
    u64 tail();
    u64 free_bytes();
    void copy_in(std::span<const u8> bytes);
    void publish_head();
    void wake_readers();

    DataModel model_;
    Options options_;
    std::shared_ptr<OpenFile> file_;
    std::vector<std::weak_ptr<OpenFile>> readers_;
    /// This many bytes have been written, and so many had been at the last wakeup.
    u64 written_ = 0;
    u64 written_at_wakeup_ = 0;
    u64 samples_since_wakeup_ = 0;
    RingLosses losses_;
    /// Each record is encoded here, which saves an allocation.
    std::vector<u8> encoded_;
    /// A record and the LOST record before it go into the ring as one piece, in either direction.
    std::vector<u8> pending_;
    u32 sequence_ = 0;
    bool paused_ = false;
    bool woken_ = false;
};

}  // namespace pmusim::process
