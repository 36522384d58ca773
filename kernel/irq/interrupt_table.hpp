#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "kernel/common/cpu_services.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// This is one row of /proc/interrupts. A line with several handlers has a row for each, which counts the
/// interrupts that the handler claimed.
struct InterruptCount {
    u32 line = 0;
    std::string name;
    bool from_pmu = false;
    std::vector<u64> by_cpu;
    /// The device gave up on this many requests. The kernel does not see them, so the board fills this in.
    u64 missed = 0;
};

/// Keeps the handlers of each line, and counts how often each CPU has taken it. Models Linux's table of
/// `irq_desc`.
class InterruptTable {
public:
    /// A handler returns false, Linux's IRQ_NONE, if its device did not raise the interrupt.
    using Handler = std::function<bool(CpuServices&)>;

    struct Request {
        u32 line = 0;
        std::string name;
        Handler handler;
        bool from_pmu = false;
        bool is_nmi = false;
    };

    InterruptTable(InterruptController& controller, unsigned cpu_count, const Journal& journal)
        : controller_(controller), cpu_count_(cpu_count), journal_(journal) {}

    /// Adds a handler, and enables this CPU's copy of a private line. Any other line goes to the first CPU
    /// that requests it. A line's handlers run in the order of their requests, and requests with the same
    /// name share a handler. Models Linux's `request_irq` and `request_percpu_irq`.
    void request(CpuServices& cpu, const Request& request);
    /// Handles the pending interrupt of the highest priority, and returns whether to look for another in this
    /// exception. Models one pass of a handler such as Linux's `gic_handle_irq`, down to `handle_irq_event`.
    bool handle_next(CpuServices& cpu);
    /// Routes a line that is not private to the next CPU. Models Linux's `irq_set_affinity`.
    void route_to_next_cpu(CpuServices& cpu, u32 line);
    void mask_all_but_nmi(Processor& cpu, bool masked) { controller_.mask_all_but_nmi(cpu, masked); }
    void send_ipi(CpuServices& cpu, unsigned target) { controller_.send_ipi(cpu.processor(), target); }

    /// Returns the rows in the order of their lines. Models Linux's `show_interrupts`.
    std::vector<InterruptCount> counts() const;

private:
    struct Action {
        InterruptCount count;
        Handler handler;
    };

    struct Entry {
        /// This is a deque because one CPU may append to it while another runs a handler.
        std::deque<Action> actions;
        u64 recent = 0;
        u64 recent_unhandled = 0;
    };

    /// Runs one handler, and counts and journals the interrupt. Models one pass of the loop in Linux's
    /// `__handle_irq_event_percpu`.
    bool run_action(CpuServices& cpu, Action& action, bool shares_line);
    /// Disables a line whose interrupts are nearly all unhandled. Models Linux's `note_interrupt`.
    void check_for_stuck_line(CpuServices& cpu, u32 line, bool handled);

    InterruptController& controller_;
    unsigned cpu_count_;
    const Journal& journal_;
    std::map<u32, Entry> entries_;
};

}  // namespace pmusim
