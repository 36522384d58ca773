#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "kernel/common/cpu_services.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// One row of /proc/interrupts. A line with several handlers has a row for each, which counts the interrupts
/// that were that handler's.
struct InterruptCount {
    u32 line = 0;
    std::string name;
    bool from_pmu = false;
    std::vector<u64> by_cpu;
    /// Requests that the device gave up on. The kernel does not see them, so the board adds them.
    u64 missed = 0;
};

/// Which handlers serve each line, and how often each CPU has taken it.
class InterruptTable {
public:
    /// Returns false if the interrupt was not its device's.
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

    /// Enables this CPU's copy of a private line. Any other line goes to the first CPU that requests it.
    /// A line's handlers run in the order of their requests, and requests with one name share a handler.
    void request(CpuServices& cpu, const Request& request);
    /// Handles the most urgent pending interrupt. Returns whether to look for another in this exception.
    bool handle_next(CpuServices& cpu);
    /// Aims a line that is not private at the CPU after this one.
    void pass_on(CpuServices& cpu, u32 line);
    void mask_all_but_nmi(Processor& cpu, bool masked) { controller_.mask_all_but_nmi(cpu, masked); }
    void kick(CpuServices& cpu, unsigned target) { controller_.kick(cpu.processor(), target); }

    /// In order of line.
    std::vector<InterruptCount> counts() const;

private:
    struct Action {
        InterruptCount count;
        Handler handler;
    };

    struct Entry {
        /// One CPU may add to it while another runs a handler.
        std::deque<Action> actions;
        u64 recent = 0;
        u64 recent_unhandled = 0;
    };

    bool run_action(CpuServices& cpu, Action& action, bool shares_line);
    void watch_for_stuck_line(CpuServices& cpu, u32 line, bool handled);

    InterruptController& controller_;
    unsigned cpu_count_;
    const Journal& journal_;
    std::map<u32, Entry> entries_;
};

}  // namespace pmusim
