#pragma once

#include "process/files/open_file.hpp"
#include "process/memory/shared_pages.hpp"
#include "process/perf/record_format.hpp"

namespace pmusim::process {

/// What a guest gets by mapping an event: a control page, and then a ring of records.
class MappedRing final : public SharedPages {
public:
    struct Shape {
        /// Zero, or a power of two.
        u64 data_bytes = 0;
        /// A reader that cannot write the control page cannot say what it has read.
        bool overwrites = false;
        /// Its readers are woken each time that so many bytes have been written.
        u64 watermark = 0;
    };

    /// The mapping keeps `file` open. Throws OutOfMemory.
    MappedRing(FrameAllocator& frames, const DataModel& model, const Shape& shape,
               std::shared_ptr<OpenFile> file);

    u64 data_bytes() const { return shape_.data_bytes; }
    bool belongs_to(const OpenFile* file) const { return file_.get() == file; }
    bool is_paused() const { return paused_; }
    void set_paused(bool paused) { paused_ = paused; }
    void publish(const PerfReading& tally);

    /// Returns false if the record is lost. The next that fits comes after a LOST record, which is in
    /// `format` and like `lost`.
    bool append(const Bytes& bytes, const RecordFormat& format, record::Lost lost);
    /// Wakes the readers at every `samples`th call.
    void count_sample(u64 samples);

    /// Whether the readers have been woken since it was last asked.
    bool take_wakeup() { return std::exchange(woken_, false); }
    /// Every file whose records come here.
    void add_reader(const std::weak_ptr<OpenFile>& file) { readers_.push_back(file); }

private:
    bool fill(u64 offset, std::span<u8> /*page*/) const override {
        return offset < page_size + shape_.data_bytes;
    }
    void store(u64 offset, unsigned size, u64 value);
    u64 tail();
    void copy_in(std::span<const u8> bytes);
    void wake_readers();

    DataModel model_;
    Shape shape_;
    std::shared_ptr<OpenFile> file_;
    std::vector<std::weak_ptr<OpenFile>> readers_;
    u64 head_ = 0;
    u64 head_at_wakeup_ = 0;
    u64 samples_since_wakeup_ = 0;
    u64 unreported_losses_ = 0;
    u32 sequence_ = 0;
    bool paused_ = false;
    bool woken_ = false;
};

}  // namespace pmusim::process
