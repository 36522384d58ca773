#include "kernel/irq/interrupt_table.hpp"

namespace pmusim {

void InterruptTable::request(CpuServices& cpu, const Request& request) {
    const InterruptCount none_yet{request.line, request.name, request.from_pmu, std::vector<u64>(cpu_count_)};
    entries_.try_emplace(request.line, Entry{none_yet, request.handler});
    controller_.enable(cpu.processor(), request.line);
}

bool InterruptTable::handle_next(CpuServices& cpu) {
    Processor& processor = cpu.processor();
    const std::optional<InterruptController::Claim> claim = controller_.claim(processor);
    if (!claim) {
        return false;
    }
    Entry& entry = entries_.at(claim->line);
    ++entry.count.by_cpu[processor.index()];
    journal_.write(processor.now(),
                   record::InterruptTaken{processor.index(), claim->line, entry.count.from_pmu});
    entry.handler(cpu);
    controller_.finish(processor, *claim);
    return true;
}

std::vector<InterruptCount> InterruptTable::counts() const {
    std::vector<InterruptCount> counts;
    counts.reserve(entries_.size());
    for (const auto& [line, entry] : entries_) {
        counts.push_back(entry.count);
    }
    return counts;
}

}  // namespace pmusim
