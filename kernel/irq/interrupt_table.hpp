#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/journal.hpp"
#include "kernel/cpu_services.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// One row of /proc/interrupts.
struct InterruptCount {
    u32 line = 0;
    std::string name;
    bool from_pmu = false;
    std::vector<u64> by_cpu;
};

/// Which handler serves each line, and how often each CPU has taken it.
class InterruptTable {
public:
    using Handler = std::function<void(CpuServices&)>;

    struct Request {
        u32 line = 0;
        std::string name;
        Handler handler;
        bool from_pmu = false;
    };

    InterruptTable(InterruptController& controller, unsigned cpu_count, const Journal& journal)
        : controller_(controller), cpu_count_(cpu_count), journal_(journal) {}

    /// Enables the line on this CPU. All CPUs that request one line share the first one's handler.
    void request(CpuServices& cpu, const Request& request);
    /// Handles the most urgent pending interrupt. Returns false if there was none.
    bool handle_next(CpuServices& cpu);
    void kick(CpuServices& cpu, unsigned target) { controller_.kick(cpu.processor(), target); }

    /// In order of line.
    std::vector<InterruptCount> counts() const;

private:
    struct Entry {
        InterruptCount count;
        Handler handler;
    };

    InterruptController& controller_;
    unsigned cpu_count_;
    const Journal& journal_;
    std::map<u32, Entry> entries_;
};

}  // namespace pmusim
