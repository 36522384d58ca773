#pragma once

#include <string>

#include "base/events.hpp"

namespace pmusim {

/// The numbers are Linux's. No fault is major, as the model has no disk, and it has no BPF or cgroups either.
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

/// What is asked of perf_event_open. The numbers are those of Linux's interface.
struct EventAttributes {
    enum class Type : u32 { hardware = 0, software = 1, cache = 3, raw = 4 };

    Type type = Type::hardware;
    u64 config = 0;
    Levels levels;
    bool pinned = false;
    /// At most one of these is not 0. With neither, the event only counts.
    u64 period = 0;
    u64 frequency = 0;
    u64 config1 = 0;

    /// Its group shares the PMU with no other.
    bool exclusive = false;
    /// Each sample has the calls that led to it.
    bool call_chain = false;
    bool exclude_hypervisor = false;
    bool exclude_idle = false;
    bool exclude_guest = false;
    /// The event follows a task, and not a whole CPU. The perf core fills this in.
    bool has_task = false;
    /// The event waits to be enabled.
    bool disabled = false;
    /// Its samples have the field PERF_SAMPLE_PERIOD.
    bool samples_have_period = false;
    /// The threads and processes that its task makes get copies of it. The second leaves processes out.
    bool inherit = false;
    bool inherit_thread = false;
    bool enable_on_exec = false;
    /// Its output wants to hear of names, mappings, forks and exits.
    bool follows_tasks = false;

    /// The arm64 driver's term `long`: a counter of 64 bits.
    static constexpr u64 config1_long = bit(0);
    bool asks_for_long() const { return (config1 & config1_long) != 0; }
    /// The term `rdpmc`: the task is to read the counter itself.
    bool asks_for_user_access() const { return test_bit(config1, 1); }
    bool is(SoftwareEvent event) const { return type == Type::software && config == static_cast<u64>(event); }
    bool samples() const { return period != 0 || frequency != 0; }
    /// It counts nanoseconds.
    bool is_clock() const {
        return type == Type::software && config <= static_cast<u64>(SoftwareEvent::task_clock);
    }
};

/// An event that the user asked for.
struct EventRequest {
    /// As typed.
    std::string name;
    EventAttributes attributes;
    /// The index of its group's first event, which is its own if it stands alone.
    u32 leader = 0;
};

}  // namespace pmusim
