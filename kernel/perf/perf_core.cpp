#include "kernel/perf/perf_core.hpp"

#include "base/error.hpp"

namespace pmusim {
namespace {

u64 string_bytes(const std::string& text) {
    return align_up(text.size() + 1, sizeof(u64));
}

}  // namespace

PerfCore::PerfCore(const KernelSettings& settings, Measurement measurement, PmuDriver& pmu,
                   unsigned cpu_count, const Journal& journal)
    : max_sample_rate_(settings.perf.max_sample_rate),
      measurement_(std::move(measurement)),
      cpu_count_(cpu_count),
      pmu_(pmu),
      sampler_(settings, cpu_count, measurement_.events.size() > 1, journal),
      software_(sampler_, cpu_count),
      context_(settings, pmu, sampler_) {
    for (unsigned cpu = 0; measurement_.ring_bytes && cpu < cpu_count; ++cpu) {
        rings_.emplace_back(*measurement_.ring_bytes, settings.perf.reader_delay, journal);
    }
}

void PerfCore::open_events() {
    for (u32 index = 0; index < measurement_.events.size(); ++index) {
        if (rings_.empty()) {
            if (const std::optional<Refusal> refusal = open_event(index, std::nullopt)) {
                refusals_[index] = *refusal;
            }
        }
        for (unsigned cpu = 0; cpu < rings_.size(); ++cpu) {
            if (const std::optional<Refusal> refusal = open_event(index, cpu)) {
                throw Error("cannot record '{}': {}", measurement_.events[index].name, *refusal);
            }
        }
    }
}

std::optional<Refusal> PerfCore::open_event(u32 index, std::optional<unsigned> cpu) {
    const EventRequest& request = measurement_.events[index];
    const EventAttributes& attributes = request.attributes;
    if (refusals_.contains(request.leader)) {
        return "the leader of its group was refused";
    }
    if (attributes.pinned && request.leader != index) {
        return "only the leader of a group can be pinned; put :D after the braces";
    }
    if (attributes.frequency > max_sample_rate_) {
        return fmt::format(
            "{} Hz is above the kernel's limit of {} Hz; lower -F, or raise kernel.max_sample_rate",
            attributes.frequency, max_sample_rate_);
    }

    PerfEvent event{.id = {index, event_id(index, cpu.value_or(0), cpu_count_)}, .attributes = attributes};
    event.driver =
        attributes.type == EventAttributes::Type::software ? static_cast<EventDriver*>(&software_) : &pmu_;
    event.ring = cpu ? &rings_[*cpu] : nullptr;
    // Frequency mode knows no rate yet, and so starts with the shortest period.
    event.period = event.last_period = attributes.frequency != 0 ? 1 : attributes.period;
    event.period_left = static_cast<i64>(event.period);
    if (std::optional<Refusal> refusal = event.driver->open(event)) {
        return refusal;
    }

    EventGroup& group = groups_[{request.leader, cpu}];
    std::vector<PerfEvent*> members = group.members;
    members.push_back(&event);
    if (!pmu_.has_room(members, std::nullopt)) {
        return "its group needs more counters than the PMU has; split the group";
    }
    group.members.push_back(&opened_.emplace_back(Opened{event, &group}).event);
    if (request.leader == index) {
        group.cpu = cpu;
        group.pinned = attributes.pinned;
        context_.add(group);
    }
    return std::nullopt;
}

void PerfCore::start_counting(CpuServices& cpu) {
    if (enabled_ && !counting_on_ && !opened_.empty()) {
        counting_on_ = cpu.processor().index();
        context_.switch_in(cpu);
        totals_at_start_ = cpu.processor().totals();
        time_at_start_ = cpu.processor().now();
    }
}

void PerfCore::stop_counting(CpuServices& cpu) {
    if (counting_on_ != cpu.processor().index()) {
        return;
    }
    EventTotals happened = cpu.processor().totals();
    for (const Level level : {Level::user, Level::kernel}) {
        happened.at(level).subtract(totals_at_start_.at(level));
        truth_.events.at(level).add(happened.at(level));
    }
    truth_.time += cpu.processor().now() - time_at_start_;
    context_.switch_out(cpu);
    counting_on_.reset();
}

void PerfCore::tick(CpuServices& cpu) {
    if (counting_on_ == cpu.processor().index()) {
        context_.tick(cpu);
    }
}

void PerfCore::note(CpuServices& cpu, SoftwareEvent what) {
    if (counting_on_ == cpu.processor().index()) {
        ++truth_.occurrences[what];
        software_.happened(cpu, what);
    }
}

template <typename Kind>
void PerfCore::announce(CpuServices& cpu, Kind announcement, u64 payload_bytes) {
    if (!rings_.empty()) {
        const unsigned index = cpu.processor().index();
        announcement.stamp = sampler_.stamp(cpu);
        announcement.event = {0, event_id(0, index, cpu_count_)};
        rings_[index].write(cpu.processor().now(), announcement,
                            RingBuffer::side_record_bytes + payload_bytes);
    }
}

void PerfCore::executed(CpuServices& cpu, TaskId /*task*/, const std::string& command) {
    announce(cpu, record::Comm{.name = command}, sizeof(TaskId) + string_bytes(command));
    enabled_ = true;
    start_counting(cpu);
}

void PerfCore::mapped_code(CpuServices& cpu, TaskId /*task*/, const CodeMapping& mapping) {
    const record::Mmap announcement{.start = mapping.start,
                                    .length = mapping.length,
                                    .file_offset = mapping.file_offset,
                                    .path = mapping.path};
    announce(cpu, announcement, sizeof(TaskId) + 3 * sizeof(u64) + string_bytes(mapping.path));
}

void PerfCore::switched_in(CpuServices& cpu, TaskId task) {
    sampler_.set_task(cpu, task);
    start_counting(cpu);
}

void PerfCore::switched_out(CpuServices& cpu, TaskId /*task*/) {
    note(cpu, SoftwareEvent::context_switches);
    stop_counting(cpu);
}

void PerfCore::page_faulted(CpuServices& cpu, TaskId /*task*/, u64 /*address*/) {
    note(cpu, SoftwareEvent::page_faults);
}

void PerfCore::exited(CpuServices& cpu, TaskId /*task*/, TaskId parent) {
    stop_counting(cpu);
    enabled_ = false;
    announce(cpu, record::Exit{.parent_pid = parent.pid}, 2 * sizeof(TaskId) + sizeof(Nanoseconds));
}

void PerfCore::drain() {
    for (RingBuffer& ring : rings_) {
        ring.drain();
    }
}

u64 PerfCore::dropped_records() const {
    u64 dropped = 0;
    for (const RingBuffer& ring : rings_) {
        dropped += ring.dropped_records();
    }
    return dropped;
}

u64 PerfCore::true_count(const PerfEvent& event) const {
    const EventAttributes& attributes = event.attributes;
    if (event.driver == &pmu_) {
        return truth_.events.sum(pmu_.meaning_of(event), attributes.levels);
    }
    if (attributes.is_clock()) {
        return truth_.time / picoseconds_per_nanosecond;
    }
    const auto what = static_cast<SoftwareEvent>(attributes.config);
    const bool happened = truth_.occurrences.contains(what) && attributes.levels.has(level_of(what));
    return happened ? truth_.occurrences.at(what) : 0;
}

std::vector<EventReading> PerfCore::readings() const {
    std::vector<EventReading> readings(measurement_.events.size());
    for (const auto& [index, refusal] : refusals_) {
        readings[index].refusal = refusal;
    }
    for (const auto& [event, group] : opened_) {
        EventReading& reading = readings[event.id.index];
        reading.raw_count += event.count;
        reading.time_running += group->time_running;
        // Each CPU's copy is enabled for as long as the task runs anywhere.
        reading.time_enabled = std::max(reading.time_enabled, group->time_enabled);
        reading.true_count = true_count(event);
    }
    return readings;
}

}  // namespace pmusim
