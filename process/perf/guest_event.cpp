#include "process/perf/guest_event.hpp"

#include <csignal>

#include "kernel/perf/event_log.hpp"
#include "process/common/clocks.hpp"
#include "process/perf/guest_attributes.hpp"
#include "process/tasks/io_signals.hpp"

namespace pmusim::process {

GuestEvent::GuestEvent(GlobalState& globals, const perf_event_attr& attr, const EventTarget& target)
    : globals_(globals),
      attr_(attr),
      target_(target),
      format_(attr, globals.abi->data_model()),
      event_{.id = {.id = globals.perf->new_id()}, .attributes = core_attributes(attr), .output = this} {}

void GuestEvent::set_ring(const std::shared_ptr<MappedRing>& ring) {
    ring_ = ring;
    if (ring) {
        ring->add_reader(file_);
    }
}

void GuestEvent::publish() {
    if (const std::shared_ptr<MappedRing> target = ring(); target && target->belongs_to(file_.lock().get())) {
        target->publish(event_.tally());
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
    for (const PerfEvent* member : members(format_.reads_group())) {
        values.push_back({tally_of(*member), member->id.id,
                          static_cast<const GuestEvent*>(member->output)->lost_records_});
    }
    return values;
}

std::vector<CountValue> GuestEvent::values_at_overflow(CpuServices& cpu, Nanoseconds now) {
    for (PerfEvent* member : members(format_.reads_group())) {
        if (member != &event_ && member->active && !member->stopped) {
            member->driver->read(cpu, *member);
        }
    }
    std::vector<CountValue> current = values();
    const Nanoseconds unbooked = now - event_.group->context.lock()->updated_at;
    current.front().tally.add({.time_enabled = unbooked, .time_running = unbooked});
    return current;
}

void GuestEvent::allow_overflows(u64 count) {
    overflows_left_ += count;
    disable_is_due_ = false;
}

template <typename Kind>
Kind GuestEvent::on_own_clock(Kind record) const {
    record.stamp.time += is_wall_clock(clock().value_or(CLOCK_MONOTONIC)) ? realtime_at_boot : 0;
    return record;
}

template <typename Kind>
bool GuestEvent::append(const Bytes& bytes, const Kind& record) {
    const std::shared_ptr<MappedRing> target = ring();
    if (!target || bytes.empty()) {
        return false;
    }
    const bool fitted = target->append(bytes, format_, {record.stamp, record.event});
    lost_records_ += fitted ? 0 : 1;
    return fitted;
}

bool GuestEvent::write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) {
    if (disable_is_due_) {
        PMUSIM_LOG_EVENT(cpu.processor(), event, debug,
                         "sample lost: the overflows that PERF_EVENT_IOC_REFRESH allowed are used up");
        return false;
    }
    const std::vector<CountValue> counts =
        format_.samples_counts() ? values_at_overflow(cpu, sample.stamp.time) : std::vector<CountValue>();
    sample = on_own_clock(std::move(sample));
    const bool written = append(format_.sample(sample, event.fault_address, counts), sample);
    if (!written && ring()) {
        PMUSIM_LOG_EVENT(cpu.processor(), event, warn, "sample lost: the ring buffer of {} bytes is {}",
                         ring()->data_bytes(), ring()->is_paused() ? "paused" : "full");
    } else if (!written) {
        PMUSIM_LOG_EVENT(cpu.processor(), event, debug,
                         "sample lost: the program has mapped no ring buffer for the event");
    }
    if (written && attr_.watermark == 0 && attr_.wakeup_events != 0) {
        ring()->count_sample(attr_.wakeup_events);
    }

    publish();

    const bool is_last = overflows_left_ != 0 && --overflows_left_ == 0;
    if (const std::shared_ptr<OpenFile> file = file_.lock()) {
        signal_owner(globals_, *file, is_last ? POLL_HUP : POLL_IN);
    }
    if (is_last) {
        disable_soon(cpu);
    }
    return !is_last;
}

// An event cannot leave the PMU from within its driver's handler, so a timer that is due takes it off.
void GuestEvent::disable_soon(CpuServices& cpu) {
    disable_is_due_ = true;
    cpu.start_timer(0, [self = shared_from_this()](CpuServices& expiring) {
        if (std::exchange(self->disable_is_due_, false)) {
            self->globals_.perf->disable(expiring, self->members(false));
        }
    });
}

void GuestEvent::write_throttle(CpuServices& /*cpu*/, const PerfEvent& /*event*/,
                                const record::Throttle& throttle) {
    const record::Throttle stamped = on_own_clock(throttle);
    append(format_.throttle(stamped), stamped);
}

void GuestEvent::announce(CpuServices& /*cpu*/, const Announcement& announcement) {
    std::visit(
        [this](const auto& record) {
            const auto stamped = on_own_clock(record);
            append(format_.announcement(stamped), stamped);
        },
        announcement);
}

void GuestEvent::task_ended() {
    if (const std::shared_ptr<OpenFile> file = file_.lock()) {
        file->wake_waiters();
    }
}

}  // namespace pmusim::process
