#include "process/perf/guest_event.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "kernel/perf/event_log.hpp"
#include "process/common/clocks.hpp"
#include "process/perf/guest_attributes.hpp"
#include "process/tasks/io_signals.hpp"

namespace pmusim::process {
namespace {

/// Returns the part of a call chain that the attributes ask for. The context markers do not count as frames.
/// Models Linux's `perf_callchain`.
std::vector<u64> requested_call_chain(const perf_event_attr& attr, const std::vector<u64>& chain) {
    const u64 most_frames = attr.sample_max_stack != 0 ? attr.sample_max_stack : PERF_MAX_STACK_DEPTH;
    std::vector<u64> entries;
    u64 frames = 0;
    bool wanted = false;
    for (const u64 entry : chain) {
        const bool is_marker = entry >= static_cast<u64>(PERF_CONTEXT_MAX);
        if (is_marker) {
            const bool in_kernel = entry == static_cast<u64>(PERF_CONTEXT_KERNEL);
            wanted = (in_kernel ? attr.exclude_callchain_kernel : attr.exclude_callchain_user) == 0;
        }
        if (wanted && frames < most_frames) {
            entries.push_back(entry);
            frames += is_marker ? 0 : 1;
        }
    }
    return entries;
}

/// Models Linux's `perf_event_comm_match`, `perf_event_mmap_match` and `perf_event_task_match`. Every event
/// that gets side-band records at all gets those of forks and exits.
bool is_requested(const perf_event_attr& attr, const SideBandRecord& side_band) {
    if (std::holds_alternative<record::Comm>(side_band)) {
        return attr.comm != 0;
    }
    return !std::holds_alternative<record::Mmap>(side_band) || attr.mmap != 0 || attr.mmap2 != 0;
}

}  // namespace

GuestEvent::GuestEvent(GlobalState& globals, const perf_event_attr& attr, const EventTarget& target)
    : globals_(globals),
      attr_(attr),
      target_(target),
      format_(RecordFormat::of(attr, globals.abi->data_model().byte_order)),
      event_{.id = {.id = globals.perf->new_id()}, .attributes = to_event_attributes(attr), .output = this} {}

void GuestEvent::set_ring(const std::shared_ptr<MappedRing>& ring) {
    ring_ = ring;
    if (ring) {
        ring->add_reader(file_);
    }
}

void GuestEvent::update_user_page() {
    if (const std::shared_ptr<MappedRing> target = ring(); target && target->belongs_to(file_.lock().get())) {
        target->update_user_page(event_.own_reading());
    }
}

u64 GuestEvent::watermark(u64 data_bytes) const {
    const bool is_given = attr_.watermark != 0 && attr_.wakeup_watermark != 0;
    return is_given ? std::min<u64>(attr_.wakeup_watermark, data_bytes) : data_bytes / 2;
}

std::vector<PerfEvent*> GuestEvent::members(bool whole_group) {
    const std::list<PerfEvent*>& group = event_.group->members;
    return whole_group ? std::vector(group.begin(), group.end()) : std::vector{&event_};
}

std::vector<CountValue> GuestEvent::values() {
    std::vector<CountValue> values;
    for (const PerfEvent* member : members(format_.reads(PERF_FORMAT_GROUP))) {
        values.push_back({total_reading(*member), member->id.id,
                          static_cast<const GuestEvent*>(member->output)->lost_records_});
    }
    return values;
}

/// Gathers a sample's PERF_SAMPLE_READ values, as Linux's `perf_output_read` does. The context's times were
/// last updated before the overflow, so the time since then is added.
std::vector<CountValue> GuestEvent::values_at_overflow(CpuServices& cpu, Nanoseconds now) {
    for (PerfEvent* member : members(format_.reads(PERF_FORMAT_GROUP))) {
        if (member != &event_ && member->active && !member->stopped) {
            member->driver->read(cpu, *member);
        }
    }
    std::vector<CountValue> current = values();
    const Nanoseconds since_update = now - event_.group->context.lock()->updated_at;
    current.front().reading.add({.time_enabled = since_update, .time_running = since_update});
    return current;
}

void GuestEvent::add_to_event_limit(u64 count) {
    event_limit_ += count;
    disable_is_pending_ = false;
}

template <typename Kind>
Kind GuestEvent::on_event_clock(Kind record) const {
    record.stamp.time += is_wall_clock(clock().value_or(CLOCK_MONOTONIC)) ? realtime_at_boot : 0;
    return record;
}

template <typename Kind>
bool GuestEvent::append(const Kind& record) {
    const std::shared_ptr<MappedRing> target = ring();
    if (!target) {
        return false;
    }
    const bool fitted = target->append(format_, record);
    lost_records_ += fitted ? 0 : 1;
    return fitted;
}

/// Models Linux's `perf_event_output`, and the handling of `event_limit` and SIGIO in
/// `__perf_event_overflow`.
bool GuestEvent::write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) {
    if (disable_is_pending_) {
        PMUSIM_LOG_EVENT(cpu.processor(), event, debug,
                         "sample lost: the overflows that PERF_EVENT_IOC_REFRESH allowed are used up");
        return false;
    }
    SampleExtras extras;
    if (format_.samples(PERF_SAMPLE_READ)) {
        extras.counts = values_at_overflow(cpu, sample.stamp.time);
    }
    extras.address = event.fault_address;
    sample.call_chain = requested_call_chain(attr_, sample.call_chain);
    sample.extras = std::make_shared<SampleExtras>(std::move(extras));
    const bool written = append(on_event_clock(std::move(sample)));
    if (!written && ring()) {
        PMUSIM_LOG_EVENT(cpu.processor(), event, warn, "sample lost: the ring buffer of {} bytes is {}",
                         ring()->data_bytes(), ring()->is_paused() ? "paused" : "full");
    } else if (!written) {
        PMUSIM_LOG_EVENT(cpu.processor(), event, debug,
                         "sample lost: the program has mapped no ring buffer for the event");
    }
    if (written && attr_.watermark == 0 && attr_.wakeup_events != 0) {
        ring()->count_wakeup_event(attr_.wakeup_events);
    }

    update_user_page();

    const bool is_last = event_limit_ != 0 && --event_limit_ == 0;
    if (const std::shared_ptr<OpenFile> file = file_.lock()) {
        signal_owner(globals_, *file, is_last ? POLL_HUP : POLL_IN);
    }
    if (is_last) {
        defer_disable(cpu);
    }
    return !is_last;
}

/// Models Linux's `perf_event_disable_inatomic`. An event cannot be removed from the PMU inside its driver's
/// interrupt handler, so a timer that expires at once disables it.
void GuestEvent::defer_disable(CpuServices& cpu) {
    disable_is_pending_ = true;
    cpu.start_timer(0, [self = shared_from_this()](CpuServices& expiring) {
        if (std::exchange(self->disable_is_pending_, false)) {
            self->globals_.perf->disable(expiring, self->members(false));
        }
    });
}

void GuestEvent::write_throttle(CpuServices& /*cpu*/, const PerfEvent& /*event*/,
                                const record::Throttle& throttle) {
    append(on_event_clock(throttle));
}

void GuestEvent::write_side_band(CpuServices& /*cpu*/, const SideBandRecord& side_band) {
    if (is_requested(attr_, side_band)) {
        std::visit([this](const auto& record) { append(on_event_clock(record)); }, side_band);
    }
}

void GuestEvent::task_ended() {
    if (const std::shared_ptr<OpenFile> file = file_.lock()) {
        file->wake_waiters();
    }
}

}  // namespace pmusim::process
