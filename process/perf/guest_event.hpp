#pragma once

#include "kernel/perf/perf_core.hpp"
#include "process/perf/mapped_ring.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Holds an event that a guest has opened, and delivers its records and its overflow signals. It outlives its
/// file until the perf core has closed the event.
class GuestEvent final : public EventOutput, public std::enable_shared_from_this<GuestEvent> {
public:
    GuestEvent(GlobalState& globals, const perf_event_attr& attr, const EventTarget& target);

    PerfEvent& event() { return event_; }
    const EventTarget& target() const { return target_; }
    const RecordFormat& format() const { return format_; }
    void set_file(const std::weak_ptr<OpenFile>& file) { file_ = file; }

    /// Returns null unless the guest has mapped this event, or the event to which its output is redirected.
    std::shared_ptr<MappedRing> ring() const { return ring_.lock(); }
    /// Models Linux's `ring_buffer_attach`.
    void set_ring(const std::shared_ptr<MappedRing>& ring);
    /// Writes the event's count and times to the user page, unless the ring belongs to another event.
    void update_user_page() { write_user_page(std::nullopt); }
    /// Returns the number of bytes between wakeups for a ring of this size.
    u64 watermark(u64 data_bytes) const;

    /// Returns this event alone, or its whole group with the leader first.
    std::vector<PerfEvent*> members(bool whole_group);
    /// Lets the event overflow `count` more times before it disables itself. Models Linux's
    /// `_perf_event_refresh`.
    void add_to_event_limit(u64 count);
    bool tasks_have_ended() const { return event_.group->context.expired() && event_.copies.empty(); }

    bool write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) override;
    void write_throttle(CpuServices& cpu, const PerfEvent& event, const record::Throttle& throttle) override;
    void write_side_band(CpuServices& cpu, const SideBandRecord& side_band) override;
    void task_ended() override;
    void update_user_page(const PerfEvent& event) override;
    u64 lost_records(const PerfEvent& /*event*/) const override { return lost_records_; }

private:
    /// Writes the user page as of `now` by perf's clock, which is not before the event's times were last
    /// updated.
    void write_user_page(std::optional<Nanoseconds> now);
    /// Returns false if there is no ring, or if the ring drops the record.
    template <typename Kind>
    bool append(const Kind& record);
    void defer_disable(CpuServices& cpu);

    GlobalState& globals_;
    perf_event_attr attr_;
    EventTarget target_;
    RecordFormat format_;
    PerfEvent event_;
    std::weak_ptr<OpenFile> file_;
    std::weak_ptr<MappedRing> ring_;
    u64 lost_records_ = 0;
    /// The event is disabled after this many more overflows. Zero means that there is no limit.
    u64 event_limit_ = 0;
    bool disable_is_pending_ = false;
};

}  // namespace pmusim::process
