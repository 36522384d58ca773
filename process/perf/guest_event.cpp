#include "process/perf/guest_event.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "kernel/perf/event_log.hpp"
#include "kernel/records/perf_attr.hpp"
#include "process/tasks/io_signals.hpp"

namespace pmusim::process {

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

// An inherited copy has no user page.
void GuestEvent::update_user_page(const PerfEvent& event) {
    if (&event == &event_) {
        update_user_page();
    }
}

void GuestEvent::write_user_page(std::optional<Nanoseconds> now) {
    const std::shared_ptr<MappedRing> target = ring();
    if (!target || !target->belongs_to(file_.lock().get())) {
        return;
    }
    const std::shared_ptr<EventContext> context = event_.group->context.lock();
    const Nanoseconds updated_at = context ? context->updated_at : 0;
    const Nanoseconds since_update = now.value_or(updated_at) - updated_at;
    MappedRing::UserPageValues values{.reading = event_.own_reading(),
                                      .time = updated_at + since_update,
                                      .counter = event_.driver->user_counter(event_),
                                      .clock_rate = globals_.perf->user_clock_rate()};
    values.reading.add({.time_enabled = event_.exited_copies.time_enabled + since_update,
                        .time_running = event_.exited_copies.time_running + since_update});
    // The reader adds the counter's value, with its sign extended.
    if (values.counter && values.counter->index != 0) {
        values.reading.raw_count -= sign_extend(event_.previous_reading, values.counter->width);
    }
    target->update_user_page(values);
}

u64 GuestEvent::watermark(u64 data_bytes) const {
    const bool is_given = attr_.watermark != 0 && attr_.wakeup_watermark != 0;
    return is_given ? std::min<u64>(attr_.wakeup_watermark, data_bytes) : data_bytes / 2;
}

std::vector<PerfEvent*> GuestEvent::members(bool whole_group) {
    const std::list<PerfEvent*>& group = event_.group->members;
    return whole_group ? std::vector(group.begin(), group.end()) : std::vector{&event_};
}

void GuestEvent::add_to_event_limit(u64 count) {
    event_limit_ += count;
    disable_is_pending_ = false;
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
    const bool written = append(sample);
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
    if (&event == &event_) {
        write_user_page(event.attributes.clock ? std::nullopt : std::optional(sample.stamp.time));
    }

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
    append(throttle);
}

void GuestEvent::write_side_band(CpuServices& /*cpu*/, const SideBandRecord& side_band) {
    std::visit([this](const auto& record) { append(record); }, side_band);
}

void GuestEvent::task_ended() {
    if (const std::shared_ptr<OpenFile> file = file_.lock()) {
        file->wake_waiters();
    }
}

}  // namespace pmusim::process
