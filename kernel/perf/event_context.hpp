#pragma once

#include <array>
#include <list>
#include <memory>
#include <vector>

#include "kernel/perf/perf_event.hpp"

namespace pmusim {

struct EventContext;

/// A context has these lists of groups. Linux keeps the software groups in a context of their own, so that
/// they take no turn in the rotation.
enum class GroupList : u8 { pinned, flexible, software };
inline constexpr std::array group_lists = {GroupList::pinned, GroupList::flexible, GroupList::software};

/// The events of a group go on the PMU together or not at all. Linux keeps this state in the group's leader.
struct EventGroup {
    /// The leader is first.
    std::list<PerfEvent*> members;
    /// The context expires with its task.
    std::weak_ptr<EventContext> context;
    /// If this is set, the group counts only on that CPU.
    std::optional<unsigned> cpu;
    GroupList list = GroupList::flexible;
    /// A hardware event has joined the group at some time, so it has to compete for the PMU.
    bool needs_pmu = false;
    /// The group is pinned and did not fit. It stays off until its leader is enabled again.
    bool failed = false;

    PerfEvent& leader() const { return *members.front(); }
    bool is_enabled() const { return leader().enabled && !failed; }
    bool is_active() const { return leader().active; }
    /// Models the test of the CPU in Linux's `event_filter_match`.
    bool may_run_on(unsigned index) const { return !cpu || *cpu == index; }
};

/// Returns whether the event leads a pinned group that did not fit, which is Linux's PERF_EVENT_STATE_ERROR.
inline bool has_failed(const PerfEvent& event) {
    return event.group->failed && &event.group->leader() == &event;
}

/// A context holds the groups of one task, or those that count everything on one CPU. Models Linux's
/// `perf_event_context`.
///
/// Only the CPU that holds a context changes it, with one exception: any CPU may append an event that cannot
/// count yet. The groups are in linked lists so that this invalidates no iterator.
struct EventContext {
    using Groups = std::list<std::shared_ptr<EventGroup>>;

    struct List {
        Groups groups;
        /// The list's groups have been offered the PMU, so those that did not fit wait until the list is
        /// scheduled out.
        bool scheduled_in = false;
    };

    std::array<List, group_lists.size()> lists;

    /// This is the CPU that owns the context or runs its task. It is empty while the task does not run.
    std::optional<unsigned> held_by;
    /// The context is scheduled in on that CPU, and the times of its events run.
    bool counting = false;
    Nanoseconds updated_at = 0;
    /// A flexible group did not fit. Linux calls this `rotate_necessary`.
    bool flexible_group_failed = false;
    /// Contexts with the same number, other than 0, have copies of the same events and nothing else.
    /// Comparing the numbers models Linux's `context_equiv`.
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
