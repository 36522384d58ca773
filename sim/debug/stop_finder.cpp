#include "sim/debug/stop_finder.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "sim/debug/signals.hpp"

namespace pmusim::debug {
namespace {

/// Code runs slowly while the debugger follows it, so the run loop's own polls would answer Ctrl-C too late.
constexpr u64 instructions_between_polls = 100'000;

}  // namespace

StopFinder::StopFinder(Core& core, Target& target, RunControl& control)
    : core_(core), target_(target), control_(control) {}

void StopFinder::apply_request() {
    const ResumeRequest& request = control_.resume_request();
    const bool watches = !request.watchpoints.empty();
    const bool steps = std::ranges::any_of(
        request.resumed, [](const auto& entry) { return entry.second.steps_from.has_value(); });
    const Following wanted{request.breakpoints, watches || steps || request.stops_at_once, watches};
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
    return thread && control_.resume_request().resumes(*thread) ? thread : std::nullopt;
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
    const ResumeRequest& request = control_.resume_request();
    const bool has_stepped = request.resumption_of(*thread).steps_from.value_or(location_.pc) != location_.pc;
    if (has_stepped || request.stops_at_once || request.breakpoints.contains(location_.pc)) {
        return stop({*thread, to_gdb_signal(SIGTRAP)});
    }
    if (++instructions_ % instructions_between_polls == 0 && control_.is_interrupted()) {
        return stop({*thread, to_gdb_signal(SIGINT)});
    }
    return Verdict::go_on;
}

// gdb removes a breakpoint to step one thread past it. If the step ended only at the thread's next
// instruction, another core could run its quantum first, and pass the breakpoint unseen.
CoreDebugger::Verdict StopFinder::after_instruction() {
    if (std::exchange(interrupt_pending_, false)) {
        return Verdict::interrupt;
    }
    const std::optional<ThreadId> thread = resumed_thread();
    if (!thread) {
        return Verdict::go_on;
    }
    const ResumeRequest& request = control_.resume_request();
    if (request.resumption_of(*thread).steps_from ||
        (!request.resumes_all && request.breakpoints.contains(core_.registers().location.pc))) {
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
// So far the instruction has changed only the PC, which is wound back during the stop. It then completes,
// whatever gdb has done meanwhile.
void StopFinder::observe(u64 physical_address, unsigned size, Access access) {
    const std::optional<ThreadId> thread = resumed_thread();
    if (!thread) {
        return;
    }
    for (const Watchpoint& watchpoint : control_.resume_request().watchpoints) {
        const std::optional<u64> hit = watchpoint.watches(access)
                                           ? first_hit(*thread, watchpoint, physical_address, size)
                                           : std::nullopt;
        if (hit) {
            const Location next = std::exchange(core_.registers().location, location_);
            interrupt_pending_ =
                control_.stop({*thread, to_gdb_signal(SIGTRAP), Watchpoint{watchpoint.kind, *hit}});
            core_.registers().location = next;
            return;
        }
    }
}

}  // namespace pmusim::debug
