#include "sim/debug/stop_finder.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "sim/debug/signals.hpp"

namespace pmusim::debug {
namespace {

/// Followed code is slow, so the run's own polls come too seldom for Ctrl-C.
constexpr u64 instructions_between_polls = 100'000;

}  // namespace

StopFinder::StopFinder(Core& core, Target& target, RunControl& control)
    : core_(core), target_(target), control_(control) {}

void StopFinder::take_orders() {
    const Orders& orders = control_.orders();
    const bool watches = !orders.watchpoints.empty();
    const bool steps = std::ranges::any_of(
        orders.resumed, [](const auto& entry) { return entry.second.steps_from.has_value(); });
    const Following wanted{orders.breakpoints, watches || steps || orders.stops_at_once, watches};
    if (wanted != following_) {
        following_ = wanted;
        core_.set_debugger(*this);
    }
}

bool StopFinder::follows(u64 start, u64 end) const {
    const auto next = following_.breakpoints.lower_bound(start);
    return following_.all_instructions ||
           (next != following_.breakpoints.end() && *next - start < end - start);
}

AccessObserver* StopFinder::access_observer() {
    return following_.accesses ? this : nullptr;
}

std::optional<ThreadId> StopFinder::resumed_thread() {
    const std::optional<ThreadId> thread = target_.thread_on(core_.index());
    return thread && control_.orders().resumes(*thread) ? thread : std::nullopt;
}

CoreDebugger::Verdict StopFinder::stop(const Stop& stop) {
    return control_.stop(stop) ? Verdict::interrupt : Verdict::look_again;
}

// An instruction that faults comes here again, so a step lasts until the thread has moved.
CoreDebugger::Verdict StopFinder::before_instruction() {
    location_ = core_.registers().location;
    const std::optional<ThreadId> thread = resumed_thread();
    if (!thread) {
        return Verdict::go_on;
    }
    const Orders& orders = control_.orders();
    const bool has_stepped = orders.resumption_of(*thread).steps_from.value_or(location_.pc) != location_.pc;
    if (has_stepped || orders.stops_at_once || orders.breakpoints.contains(location_.pc)) {
        return stop({*thread, to_gdb_signal(SIGTRAP)});
    }
    if (++instructions_ % instructions_between_polls == 0 && control_.is_interrupted()) {
        return stop({*thread, to_gdb_signal(SIGINT)});
    }
    return Verdict::go_on;
}

// gdb takes a breakpoint out to move one thread past it. If that stop waited for the thread's next
// instruction, another core could have a turn first, and pass the breakpoint unseen.
CoreDebugger::Verdict StopFinder::after_instruction() {
    if (std::exchange(owes_interrupt_, false)) {
        return Verdict::interrupt;
    }
    const std::optional<ThreadId> thread = resumed_thread();
    if (!thread) {
        return Verdict::go_on;
    }
    const Orders& orders = control_.orders();
    if (orders.resumption_of(*thread).steps_from ||
        (!orders.resumes_all && orders.breakpoints.contains(core_.registers().location.pc))) {
        return stop({*thread, to_gdb_signal(SIGTRAP)});
    }
    return Verdict::go_on;
}

std::optional<u64> StopFinder::first_hit(ThreadId thread, const Watchpoint& watchpoint, u64 physical_address,
                                         unsigned size) {
    for (u64 done = 0; done < watchpoint.length;) {
        const u64 start = watchpoint.address + done;
        const u64 length = std::min(watchpoint.length - done, page_size - offset_in_page(start));
        const u64 first = std::max(offset_in_page(start), offset_in_page(physical_address));
        const u64 end = std::min(offset_in_page(start) + length, offset_in_page(physical_address) + size);
        if (first < end && target_.physical_address(thread, page_of(start)) == page_of(physical_address)) {
            return page_of(start) + first;
        }
        done += length;
    }
    return std::nullopt;
}

// On these architectures gdb expects the stop before the access, and then steps over the instruction itself.
// The instruction has changed nothing yet but the location, and goes on from here whatever gdb has done.
void StopFinder::observe(u64 physical_address, unsigned size, Access access) {
    const std::optional<ThreadId> thread = resumed_thread();
    if (!thread) {
        return;
    }
    for (const Watchpoint& watchpoint : control_.orders().watchpoints) {
        const std::optional<u64> hit = watchpoint.watches(access)
                                           ? first_hit(*thread, watchpoint, physical_address, size)
                                           : std::nullopt;
        if (hit) {
            const Location next = std::exchange(core_.registers().location, location_);
            owes_interrupt_ =
                control_.stop({*thread, to_gdb_signal(SIGTRAP), Watchpoint{watchpoint.kind, *hit}});
            core_.registers().location = next;
            return;
        }
    }
}

}  // namespace pmusim::debug
