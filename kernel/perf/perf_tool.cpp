#include "kernel/perf/perf_tool.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernel/perf/event_log.hpp"

namespace pmusim {
namespace {

/// Returns the format that `perf record` would ask for, which decides how much of a ring buffer a sample
/// takes. Models perf's `evsel__config`. pmusim's perf.data has more fields, which take no space in the ring.
RecordFormat sample_format(const Measurement& measurement, const EventAttributes& attributes) {
    const auto field_if = [](bool is_needed, u64 field) { return is_needed ? field : 0; };
    return {.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                           field_if(attributes.frequency != 0, PERF_SAMPLE_PERIOD) |
                           field_if(measurement.events.size() > 1, PERF_SAMPLE_ID) |
                           field_if(!measurement.cpus.empty(), PERF_SAMPLE_CPU) |
                           field_if(attributes.has_call_chains(), PERF_SAMPLE_CALLCHAIN)};
}

}  // namespace

PerfTool::PerfTool(PerfCore& core, Measurement measurement, const PerfSettings& settings,
                   const Journal& journal)
    : core_(core),
      measurement_(std::move(measurement)),
      journal_(journal),
      requests_(measurement_.events.size()) {
    core_.reserve_ids(requests_.size() * core_.cpu_count());
    if (!measurement_.ring_bytes) {
        return;
    }
    for (unsigned cpu = 0; cpu < core_.cpu_count(); ++cpu) {
        rings_.emplace_back(*measurement_.ring_bytes, settings.reader_delay, journal);
    }
    core_.listen_to_tasks(
        [this](CpuServices& cpu, const SideBandRecord& side_band) { store_side_band(cpu, side_band); });
}

std::vector<EventTarget> PerfTool::targets(TaskId command) const {
    if (measurement_.cpus.empty() && rings_.empty()) {
        return {{.tid = command.tid}};
    }
    std::vector<EventTarget> targets;
    for (unsigned cpu = 0; cpu < core_.cpu_count(); ++cpu) {
        if (measurement_.cpus.empty()) {
            // A ring buffer belongs to one CPU, and so does each event that writes to it.
            targets.push_back({command.tid, cpu});
        } else if (std::ranges::count(measurement_.cpus, cpu) != 0) {
            targets.push_back({.cpu = cpu});
        }
    }
    return targets;
}

std::optional<Refusal> PerfTool::open(CpuServices& cpu, u32 index, const std::vector<EventTarget>& targets) {
    const EventRequest& request = measurement_.events[index];
    const bool leads = request.leader == index;
    std::deque<PerfEvent>& events = requests_[index].events;
    for (const EventTarget& target : targets) {
        // Only the leader is opened disabled, since a group does not count until its leader is enabled.
        PerfEvent& event = events.emplace_back(
            PerfEvent{.id = {index, event_id(index, target.cpu.value_or(0), core_.cpu_count())},
                      .attributes = request.attributes,
                      .output = this,
                      .journal = &journal_,
                      .enabled = !leads});
        event.attributes.disabled = leads;
        event.attributes.enable_on_exec = leads && target.tid;
        event.attributes.inherit = target.tid && measurement_.inherit;
        PerfEvent* leader = leads ? nullptr : &requests_[request.leader].events[events.size() - 1];
        // All CPUs are alike, so only the first target can be refused.
        if (std::optional<Refusal> refusal = core_.open(cpu, event, target, leader)) {
            PMUSIM_LOG_EVENT(cpu.processor(), event, warn, "'{}' is refused: {}", request.name,
                             refusal->reason);
            events.pop_back();
            return refusal;
        }
        PMUSIM_LOG_EVENT(cpu.processor(), event, info, "stands for '{}'", request.name);
        opened_.push_back(&event);
    }
    return std::nullopt;
}

void PerfTool::start(CpuServices& cpu, TaskId command) {
    started_at_ = cpu.processor().now();
    for (u32 index = 0; index < requests_.size(); ++index) {
        const EventRequest& request = measurement_.events[index];
        // A rerun leaves an event out by marking it disabled, so that the other events keep their indices.
        if (request.attributes.disabled) {
            continue;
        }
        std::optional<Refusal>& refusal = requests_[index].refusal;
        refusal = open(cpu, index, targets(command));
        if (!refusal) {
            continue;
        }
        if (measurement_.ring_bytes) {
            throw Error("cannot record '{}': {}", request.name, refusal->reason);
        }
        if (index + 1 < requests_.size() && measurement_.events[index + 1].leader == index) {
            throw Error("cannot count '{}', which leads a group: {}", request.name, refusal->reason);
        }
        if (request.leader != index) {
            requests_[request.leader].lacks_member = true;
            refusal->reason += ". Without it, perf reads none of its group";
        }
    }
    if (measurement_.ring_bytes) {
        std::vector<Profiler::ProfiledEvent> profiled;
        profiled.reserve(requests_.size());
        for (u32 index = 0; index < requests_.size(); ++index) {
            const std::deque<PerfEvent>& events = requests_[index].events;
            profiled.push_back(events.empty() ? Profiler::ProfiledEvent{measurement_.events[index].attributes}
                                              : Profiler::ProfiledEvent{events.front().attributes,
                                                                        core_.meaning_of(events.front())});
        }
        core_.profiler().begin(profiled);
    }
    if (!measurement_.cpus.empty()) {
        std::vector<PerfEvent*> leaders;
        std::ranges::remove_copy_if(opened_, std::back_inserter(leaders), &PerfEvent::enabled);
        core_.enable(cpu, leaders);
    }
    if (measurement_.interval) {
        await_interval(cpu, cpu.clock() + *measurement_.interval);
    }
}

void PerfTool::await_interval(CpuServices& cpu, Nanoseconds deadline) {
    cpu.start_timer(deadline, [this, deadline](CpuServices& expiring) {
        core_.refresh(expiring, opened_);
        end_interval(expiring.processor().now());
        await_interval(expiring, deadline + *measurement_.interval);
    });
}

void PerfTool::end_interval(Picoseconds now) {
    const Nanoseconds elapsed = (now - *started_at_) / picoseconds_per_nanosecond;
    if (elapsed <= last_interval_) {
        return;
    }
    record::Interval interval{elapsed, elapsed - std::exchange(last_interval_, elapsed)};
    for (u32 index = 0; index < requests_.size(); ++index) {
        Request& request = requests_[index];
        const PerfReading reading = read(index);
        const PerfReading growth = reading.since(std::exchange(request.at_last_interval, reading));
        interval.growth.push_back(request.refusal ? std::nullopt : std::optional(growth));
    }
    journal_.write(now, interval);
}

bool PerfTool::write_sample(CpuServices& cpu, const PerfEvent& event, record::Sample sample) {
    const u64 bytes = encoded_size(sample_format(measurement_, event.attributes), sample);
    if (rings_[cpu.processor().index()].write(cpu.processor().now(), sample, bytes)) {
        core_.profiler().add_sample(cpu.processor(), sample, event.overflow);
    } else {
        PMUSIM_LOG_EVENT(cpu.processor(), event, warn,
                         "sample lost: the ring buffer of {} bytes is full; -m makes it larger",
                         *measurement_.ring_bytes);
        event.write_to_journal(cpu, record::SampleDropped{event.id, cpu.processor().index()});
    }
    return true;
}

void PerfTool::write_throttle(CpuServices& cpu, const PerfEvent& /*event*/,
                              const record::Throttle& throttle) {
    rings_[cpu.processor().index()].write_side_band(cpu.processor().now(), throttle);
}

void PerfTool::store_side_band(CpuServices& cpu, const SideBandRecord& side_band) {
    const unsigned index = cpu.processor().index();
    std::visit(
        [&](auto record) {
            record.event = {0, event_id(0, index, core_.cpu_count())};
            rings_[index].write_side_band(cpu.processor().now(), record);
        },
        side_band);
}

void PerfTool::finish(Picoseconds end) {
    for (RingBuffer& ring : rings_) {
        ring.drain();
    }
    if (measurement_.interval && started_at_) {
        end_interval(end);
    }
}

u64 PerfTool::dropped_records() const {
    u64 dropped = 0;
    for (const RingBuffer& ring : rings_) {
        dropped += ring.dropped_records();
    }
    return dropped;
}

bool PerfTool::is_readable(u32 index) const {
    return !requests_[measurement_.events[index].leader].lacks_member;
}

PerfReading PerfTool::read(u32 index) const {
    const Request& request = requests_[index];
    PerfReading sum;
    for (const PerfEvent& event : request.events) {
        PerfReading reading = total_reading(event);
        // Linux does not open a hardware event on a CPU that has no PMU, so only the truth is kept there.
        const std::optional<unsigned> cpu = event.group->cpu;
        if (!measurement_.cpus.empty() && event.group->needs_pmu && cpu && !core_.has_pmu(*cpu)) {
            reading.time_enabled = 0;
        }
        sum.add(reading);
    }
    if (!is_readable(index)) {
        return {.true_count = sum.true_count};
    }
    // On a task, the event for each CPU is enabled for as long as the task runs anywhere.
    if (measurement_.cpus.empty() && !request.events.empty()) {
        sum.time_enabled = 0;
        for (const PerfEvent& event : request.events) {
            sum.time_enabled = std::max(sum.time_enabled, total_reading(event).time_enabled);
        }
    }
    return sum;
}

std::vector<EventReading> PerfTool::readings() const {
    std::vector<EventReading> readings;
    readings.reserve(requests_.size());
    for (u32 index = 0; index < requests_.size(); ++index) {
        const std::optional<Refusal>& refusal = requests_[index].refusal;
        readings.push_back({read(index), refusal ? std::optional(refusal->reason) : std::nullopt});
    }
    return readings;
}

}  // namespace pmusim
