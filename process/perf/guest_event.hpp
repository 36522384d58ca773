#pragma once

#include "kernel/perf/perf_core.hpp"
#include "process/perf/mapped_ring.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// An event that a guest has opened, with where its records and its overflow signals go. It outlives its file
/// until the perf core has let go of it.
class GuestEvent final : public EventOutput, public std::enable_shared_from_this<GuestEvent> {
public:
    GuestEvent(GlobalState& globals, const perf_event_attr& attr, const EventTarget& target);

    PerfEvent& event() { return event_; }
    const EventTarget& target() const { return target_; }
    const RecordFormat& format() const { return format_; }
    /// The clock of its time stamps, if it has chosen one.
    std::optional<int> clock() const {
        return attr_.use_clockid != 0 ? std::optional(attr_.clockid) : std::nullopt;
    }
    void set_file(const std::weak_ptr<OpenFile>& file) { file_ = file; }

    /// Null unless it, or the event to which it sends its records, is mapped.
    std::shared_ptr<MappedRing> ring() const { return ring_.lock(); }
    void set_ring(const std::shared_ptr<MappedRing>& ring);
    /// Writes its count and times to the control page, if the ring is its own.
    void publish();
    u64 watermark(u64 data_bytes) const;

    /// It, or its whole group with the leader first.
    std::vector<PerfEvent*> members(bool whole_group);
    /// Of the members that its read format asks for.
    std::vector<CountValue> values();
    /// It disables itself after so many more overflows.
    void allow_overflows(u64 count);
    bool tasks_have_ended() const { return event_.group->context.expired() && event_.copies.empty(); }

    bool write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) override;
    void write_throttle(CpuServices& cpu, const PerfEvent& event, const record::Throttle& throttle) override;
    void announce(CpuServices& cpu, const Announcement& announcement) override;
    void task_ended() override;

private:
    std::vector<CountValue> values_at_overflow(CpuServices& cpu, Nanoseconds now);
    /// Returns the record with its time stamp on the event's own clock.
    template <typename Kind>
    Kind on_own_clock(Kind record) const;
    template <typename Kind>
    bool append(const Bytes& bytes, const Kind& record);
    void disable_soon(CpuServices& cpu);

    GlobalState& globals_;
    perf_event_attr attr_;
    EventTarget target_;
    RecordFormat format_;
    PerfEvent event_;
    std::weak_ptr<OpenFile> file_;
    std::weak_ptr<MappedRing> ring_;
    u64 lost_records_ = 0;
    /// Zero is no limit.
    u64 overflows_left_ = 0;
    bool disable_is_due_ = false;
};

}  // namespace pmusim::process
