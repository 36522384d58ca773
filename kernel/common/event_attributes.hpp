#pragma once

#include <string>

#include "base/events.hpp"

namespace pmusim {

/// The values are those of Linux's `perf_sw_ids`. The model has no disk, BPF or cgroups, so major faults, BPF
/// output and cgroup switches never occur.
enum class SoftwareEvent : u8 {
    cpu_clock,
    task_clock,
    page_faults,
    context_switches,
    cpu_migrations,
    minor_faults,
    major_faults,
    alignment_faults,
    emulation_faults,
    dummy,
    bpf_output,
    cgroup_switches,
};
inline constexpr std::size_t software_event_count =
    static_cast<std::size_t>(SoftwareEvent::cgroup_switches) + 1;

/// These are the arguments of perf_event_open, with Linux's values. Models Linux's `perf_event_attr`.
struct EventAttributes {
    enum class Type : u32 { hardware = 0, software = 1, cache = 3, raw = 4 };

    Type type = Type::hardware;
    u64 config = 0;
    Levels levels;
    bool pinned = false;
    /// At most one of `period` and `frequency` is set. With neither, the event counts and does not sample.
    u64 period = 0;
    u64 frequency = 0;
    u64 config1 = 0;

    /// The event's group shares the PMU with no other group.
    bool exclusive = false;
    /// Each sample carries a call chain.
    bool call_chain = false;
    bool exclude_hypervisor = false;
    bool exclude_idle = false;
    bool exclude_guest = false;
    /// The event follows a task, and not a whole CPU. The perf core fills this in.
    bool has_task = false;
    /// The event is opened in the disabled state.
    bool disabled = false;
    /// The event's samples have the field PERF_SAMPLE_PERIOD.
    bool samples_have_period = false;
    /// The threads and processes that the event's task creates get copies of the event.
    bool inherit = false;
    /// Only threads inherit the event, and child processes do not.
    bool inherit_thread = false;
    bool enable_on_exec = false;
    /// The event's output gets the side-band records COMM, MMAP, FORK and EXIT.
    bool wants_side_band = false;

    /// This bit is the arm64 driver's format term `long`, which asks for a 64-bit counter.
    static constexpr u64 config1_long = bit(0);
    bool asks_for_long() const { return (config1 & config1_long) != 0; }
    /// Returns whether the format term `rdpmc` is set, by which a task asks to read the counter itself.
    bool asks_for_user_access() const { return test_bit(config1, 1); }
    bool is(SoftwareEvent event) const { return type == Type::software && config == static_cast<u64>(event); }
    bool samples() const { return period != 0 || frequency != 0; }
    /// Returns whether the event is cpu-clock or task-clock, which count nanoseconds.
    bool is_clock() const {
        return type == Type::software && config <= static_cast<u64>(SoftwareEvent::task_clock);
    }
};

/// This is an event that the user asked for on the command line.
struct EventRequest {
    /// The name is spelled as the user typed it.
    std::string name;
    EventAttributes attributes;
    /// This is the index of the group's leader. An event outside any group has its own index here.
    u32 leader = 0;
};

}  // namespace pmusim
