#include "kernel/process/context.hpp"

#include <fmt/format.h>

#include "kernel/process/timers.hpp"

namespace pmusim::process {
namespace {

constexpr int killed_status_base = 128;

std::vector<u8> fetch_code(const AddressSpace& space, u64 address, unsigned length) {
    std::vector<u8> code;
    for (u64 next = address; next < address + length; ++next) {
        const std::optional<Mapping> mapping = space.translate(next, Access::execute);
        if (!mapping) {
            break;
        }
        code.push_back(space.memory().read(mapping->physical_page + offset_in_page(next), 1).front());
    }
    return code;
}

std::optional<Symbol> symbol_at(const Process& process, u64 address) {
    std::optional<Symbol> symbol = process.program->symbol_at(address - process.load_bias);
    if (symbol) {
        symbol->start += process.load_bias;
    }
    return symbol;
}

std::string describe_address(const Process& process, u64 address) {
    const std::optional<Symbol> symbol = symbol_at(process, address);
    return symbol ? fmt::format("{:#x} ({}+{:#x})", address, symbol->name, address - symbol->start)
                  : fmt::format("{:#x}", address);
}

/// Empty unless the link register leads to another function, which is usually, but not always, the caller.
std::string describe_link(const Process& process, u64 pc, u64 link_address) {
    // A call that never returns may be the last instruction of its function.
    const std::optional<Symbol> caller = symbol_at(process, link_address - 1);
    const std::optional<Symbol> callee = symbol_at(process, pc);
    return caller && (!callee || callee->start != caller->start) ? ", link register in " + caller->name : "";
}

}  // namespace

System::System(ProcessSettings given_settings, std::unique_ptr<const Abi> port, PhysicalMemory& memory,
               TaskObserver& task_observer)
    : settings(std::move(given_settings)),
      abi(std::move(port)),
      observer(task_observer),
      frames(memory),
      scheduler(settings.cpu_count, abi->instruction_set(), observer),
      random(settings.seed, "guest") {}

UserMemory Context::user_memory() const {
    return {process().space, abi().data_model(),
            [context = *this](u64 address) { context.charge_page_fault(address); }};
}

void Context::charge_page_fault(u64 address) const {
    ++task.page_faults;
    system.observer.page_faulted(cpu, task.id, address);
    cpu.run(Routine::page_fault);
}

void Context::announce_code(u64 start, u64 end) const {
    for (const Region& region : process().space.regions_in(start, end)) {
        if (region.allows(Access::execute)) {
            const bool is_file = region.source && !region.source->path.empty();
            system.observer.mapped_code(cpu, task.id,
                                        {region.start, region.end - region.start, is_file ? region.offset : 0,
                                         is_file ? region.source->path : "//anon"});
        }
    }
}

void Context::exit(int status) const {
    cancel_timers(cpu, process());
    cpu.run(Routine::exit);
    system.scheduler.retire(cpu, command_parent);
    process().exit_status = status;
}

void Context::kill(int signal, const std::string& cause) const {
    // A shell keeps quiet about this one too: it is how a pipeline normally ends.
    if (signal != SIGPIPE && system.settings.notify) {
        system.settings.notify(fmt::format("{} was killed by {}{} at {}", task.name, signal_name(signal),
                                           cause.empty() ? "" : " (" + cause + ")",
                                           describe_instruction(*this)));
    }
    exit(killed_status_base + signal);
}

std::string describe_call(const System& system, const Process& process, const Registers& registers) {
    const u64 pc = system.abi->call_location(registers).pc;
    return describe_address(process, pc) + describe_link(process, pc, system.abi->link_address(registers));
}

std::string describe_instruction(const Context& context) {
    const Process& process = context.process();
    const Location location = context.registers().location;
    const InstructionSet& instruction_set = context.abi().instruction_set();
    const std::vector<u8> code = fetch_code(process.space, location.pc, instruction_set.longest_fetch());
    return describe_address(process, location.pc) +
           (code.empty() ? "" : fmt::format(" `{}`", instruction_set.disassemble(location, code))) +
           describe_link(process, location.pc, context.abi().link_address(context.registers()));
}

}  // namespace pmusim::process
