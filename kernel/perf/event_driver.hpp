#pragma once

#include <cerrno>
#include <span>
#include <string>

#include "kernel/perf/perf_event.hpp"

namespace pmusim {

/// Why perf_event_open fails.
struct Refusal {
    /// With the host's number.
    int error = 0;
    /// For the user.
    std::string reason;
};

/// The perf core, as a driver sees it.
class OverflowHandler {
public:
    virtual ~OverflowHandler() = default;

    /// A period of `period` events has ended. Returns false if the event is throttled now, and must count no
    /// more.
    virtual bool overflowed(CpuServices& cpu, PerfEvent& event, u64 period) = 0;
};

/// Something that counts for perf. All calls but open() come with interrupts masked.
class EventDriver {
public:
    virtual ~EventDriver() = default;

    virtual std::optional<Refusal> open(PerfEvent& event) = 0;
    /// An event is passed over on a CPU where this is false. Models Linux's `filter_match`.
    virtual bool can_count(const PerfEvent& /*event*/, unsigned /*cpu*/) const { return true; }
    /// Gives the event its counter on this CPU, for which there is room, and starts it.
    virtual void add(CpuServices& cpu, PerfEvent& event) = 0;
    /// Stops it and takes its counter back.
    virtual void remove(CpuServices& cpu, PerfEvent& event) = 0;
    virtual void start(CpuServices& cpu, PerfEvent& event) = 0;
    /// These two bring the event's count up to date.
    virtual void stop(CpuServices& cpu, PerfEvent& event) = 0;
    virtual void read(CpuServices& cpu, PerfEvent& event) = 0;

    /// How much of what the event is meant to count has happened on this CPU. For reports of the truth only.
    virtual u64 true_total(const Processor& cpu, const PerfEvent& event) const = 0;
};

/// The driver of a core's PMU.
class PmuDriver : public EventDriver {
public:
    virtual void start_cpu(CpuServices& cpu) = 0;
    /// Returns whether the interrupt was this PMU's.
    virtual bool handle_interrupt(CpuServices& cpu, OverflowHandler& handler) = 0;
    /// Whether the core is told how long each interrupt took.
    virtual bool times_its_handler() const = 0;

    /// Whether the kernel has given the driver this CPU's PMU.
    virtual bool supports(unsigned cpu) const = 0;
    /// Whether the driver lets the last of `members` join the others. Models Linux's `validate_group`.
    virtual bool accepts_group(std::span<PerfEvent* const> members) const = 0;
    /// Whether those of `events` that are this driver's fit on an empty PMU, or beside what `cpu` is
    /// counting.
    virtual bool has_room(std::span<PerfEvent* const> events, std::optional<unsigned> cpu) const = 0;
    /// Nothing is counted between these two.
    virtual void pause(CpuServices& cpu) = 0;
    virtual void resume(CpuServices& cpu) = 0;

    /// What an open event is meant to count. For reports of the truth only.
    virtual EventSet meaning_of(const PerfEvent& event) const = 0;
    u64 true_total(const Processor& cpu, const PerfEvent& event) const final {
        return cpu.totals().sum(meaning_of(event), event.attributes.levels);
    }
};

}  // namespace pmusim
