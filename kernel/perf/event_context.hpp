#pragma once

#include <array>
#include <list>
#include <memory>
#include <vector>

#include "kernel/perf/perf_event.hpp"

namespace pmusim {

struct EventContext;

/// The lists of a context. Linux keeps the third in a context of its own, so that its groups take no turn in
/// the rotation.
enum class GroupList : u8 { pinned, flexible, software };
inline constexpr std::array group_lists = {GroupList::pinned, GroupList::flexible, GroupList::software};

/// Events that go on the PMU together or not at all.
struct EventGroup {
    /// The leader is first.
    std::list<PerfEvent*> members;
    /// The context expires with its task.
    std::weak_ptr<EventContext> context;
    /// The group counts only on this CPU, if it has one.
    std::optional<unsigned> cpu;
    GroupList list = GroupList::flexible;
    /// A hardware event has joined the group at some time, so it has to compete for the PMU.
    bool needs_pmu = false;
    /// The group is pinned and did not fit. It stays off until its leader is enabled again.
    bool failed = false;

    PerfEvent& leader() const { return *members.front(); }
    bool is_enabled() const { return leader().enabled && !failed; }
    bool is_active() const { return leader().active; }
    bool may_run_on(unsigned index) const { return !cpu || *cpu == index; }
};

/// Whether the event leads a pinned group that did not fit. Linux calls this the error state.
inline bool has_failed(const PerfEvent& event) {
    return event.group->failed && &event.group->leader() == &event;
}

/// The groups of one task, or those that count whatever one CPU runs. Models Linux's `perf_event_context`.
///
/// Only the CPU that holds a context changes it, with one exception: any CPU may append an event that cannot
/// count yet, which is why the groups are in lists.
struct EventContext {
    using Groups = std::list<std::shared_ptr<EventGroup>>;

    struct List {
        Groups groups;
        /// Its groups have been offered the PMU, so those that did not fit wait until it is scheduled out.
        bool scheduled_in = false;
    };

    std::array<List, group_lists.size()> lists;

    std::optional<unsigned> held_by;
    /// The context is scheduled in on that CPU, and the times of its events run.
    bool counting = false;
    Nanoseconds updated_at = 0;
    bool flexible_group_failed = false;
    /// Contexts with the same number, other than 0, have copies of the same events and nothing else.
    u64 clone_number = 0;

    List& operator[](GroupList list) { return lists[static_cast<std::size_t>(list)]; }
    const List& operator[](GroupList list) const { return lists[static_cast<std::size_t>(list)]; }
    Groups& list_for(const EventGroup& group) { return (*this)[group.list].groups; }
    bool has(GroupList list) const { return !(*this)[list].groups.empty(); }
    bool uses_pmu() const { return has(GroupList::pinned) || has(GroupList::flexible); }

    template <typename Visit>
    void for_each_group(Visit visit) const {
        for (const List& list : lists) {
            for (const std::shared_ptr<EventGroup>& group : list.groups) {
                visit(*group);
            }
        }
    }

    template <typename Visit>
    void for_each_event(Visit visit) const {
        for_each_group([&](const EventGroup& group) {
            for (PerfEvent* event : group.members) {
                visit(*event);
            }
        });
    }

    /// Visits the events that count whenever they get a counter.
    template <typename Visit>
    void for_each_enabled_event(Visit visit) const {
        for_each_event([&](PerfEvent& event) {
            if (event.enabled && event.group->is_enabled()) {
                visit(event);
            }
        });
    }

    bool has_enabled_events() const {
        bool found = false;
        for_each_group([&](const EventGroup& group) { found |= group.leader().enabled; });
        return found;
    }
};

}  // namespace pmusim
