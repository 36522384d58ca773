#include "kernel/irq/interrupt_table.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace pmusim {
namespace {

// Linux disables a line if more than 99,900 of 100,000 interrupts were unhandled.
constexpr u64 max_unhandled = 99'900;
constexpr u64 interrupts_per_check = 100'000;

}  // namespace

void InterruptTable::request(CpuServices& cpu, const Request& request) {
    PMUSIM_LOG_ON(cpu.processor(), irq, info, "the kernel requests interrupt {} for {}", request.line,
                  request.name);
    std::deque<Action>& actions = entries_[request.line].actions;
    const bool first = actions.empty();
    if (std::ranges::none_of(actions,
                             [&](const Action& other) { return other.count.name == request.name; })) {
        actions.push_back(
            {{request.line, request.name, request.from_pmu, std::vector<u64>(cpu_count_)}, request.handler});
    }
    if (first || controller_.is_private(request.line)) {
        controller_.enable(cpu.processor(), request.line);
        if (request.is_nmi) {
            controller_.make_nmi(cpu.processor(), request.line);
        }
    }
}

bool InterruptTable::handle_next(CpuServices& cpu) {
    const std::optional<InterruptController::Claim> claim = controller_.claim(cpu.processor());
    if (!claim) {
        return false;
    }
    cpu.run(Routine::irq_dispatch);
    Entry& entry = entries_.at(claim->line);
    const std::size_t action_count = entry.actions.size();
    bool handled = false;
    for (std::size_t index = 0; index < action_count; ++index) {
        handled = run_action(cpu, entry.actions[index], action_count > 1) || handled;
    }
    if (!handled) {
        PMUSIM_LOG_ON(cpu.processor(), irq, warn,
                      "interrupt {} is spurious: no handler on this CPU found its cause", claim->line);
    }
    check_for_stuck_line(cpu, claim->line, handled);
    controller_.finish(cpu.processor(), *claim);
    return controller_.claims_until_none();
}

bool InterruptTable::run_action(CpuServices& cpu, Action& action, bool shares_line) {
    const unsigned index = cpu.processor().index();
    const Picoseconds began = cpu.processor().now();
    const auto note_taken = [&] {
        ++action.count.by_cpu[index];
        journal_.write(began, record::InterruptTaken{index, action.count.line, action.count.from_pmu});
    };
    if (!shares_line) {
        note_taken();
    }
    PMUSIM_LOG_ON(cpu.processor(), irq, debug,
                  "interrupt {} ({}): the handler is entered, from {} code at {:#x}", action.count.line,
                  action.count.name, cpu.interrupted().level == Level::user ? "user" : "kernel",
                  cpu.interrupted().pc);
    const bool handled = action.handler(cpu);
    if (shares_line && handled) {
        note_taken();
    }
    const Picoseconds ended = cpu.processor().now();
    PMUSIM_LOG_ON(cpu.processor(), irq, debug, "interrupt {} ({}): the handler returns {} after {} ns",
                  action.count.line, action.count.name, handled ? "IRQ_HANDLED" : "IRQ_NONE",
                  (ended - began) / picoseconds_per_nanosecond);
    journal_.write(ended, record::InterruptHandled{index, action.count.line, action.count.from_pmu, handled,
                                                   ended - began});
    return handled;
}

void InterruptTable::check_for_stuck_line(CpuServices& cpu, u32 line, bool handled) {
    Entry& entry = entries_.at(line);
    entry.recent_unhandled += handled ? 0 : 1;
    if (++entry.recent < interrupts_per_check) {
        return;
    }
    const bool stuck = entry.recent_unhandled > max_unhandled;
    entry.recent = entry.recent_unhandled = 0;
    if (stuck) {
        PMUSIM_LOG_ON(cpu.processor(), irq, warn,
                      "interrupt {} is disabled, as more than {} of its last {} were spurious", line,
                      max_unhandled, interrupts_per_check);
        tell_user("the kernel disabled interrupt {} ({}): no handler on CPU {} found its cause", line,
                  entry.actions.front().count.name, cpu.processor().index());
        controller_.disable(cpu.processor(), line);
    }
}

void InterruptTable::route_to_next_cpu(CpuServices& cpu, u32 line) {
    const unsigned next = (cpu.processor().index() + 1) % cpu_count_;
    PMUSIM_LOG_ON(cpu.processor(), irq, debug, "interrupt {} is passed on to CPU {}", line, next);
    controller_.set_affinity(cpu.processor(), line, next);
}

std::vector<InterruptCount> InterruptTable::counts() const {
    std::vector<InterruptCount> counts;
    for (const auto& [line, entry] : entries_) {
        for (const Action& action : entry.actions) {
            counts.push_back(action.count);
        }
    }
    return counts;
}

}  // namespace pmusim
