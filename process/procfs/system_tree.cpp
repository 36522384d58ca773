#include "process/procfs/system_tree.hpp"

#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "kernel/perf/perf_core.hpp"
#include "process/procfs/process_folder.hpp"

namespace pmusim::process {
namespace {

using Children = ProcNode::Children;

constexpr u64 kibibyte = 1024;

std::string cpu_info(const GlobalState& globals) {
    std::string text;
    for (unsigned cpu = 0; cpu < globals.settings.cpu_count; ++cpu) {
        text += fmt::format("processor\t: {}\n{}\n", cpu, globals.abi->describe_cpu(globals.settings.cpu));
    }
    return text;
}

/// There is no page cache and no swap.
std::string memory_info(const FrameAllocator& frames) {
    const std::initializer_list<std::pair<std::string_view, u64>> sizes = {
        {"MemTotal:", frames.memory().size()},
        {"MemFree:", frames.free_bytes()},
        {"MemAvailable:", frames.free_bytes()},
        {"Buffers:", 0},
        {"Cached:", 0},
        {"SwapTotal:", 0},
        {"SwapFree:", 0}};
    std::string text;
    for (const auto& [name, bytes] : sizes) {
        text += fmt::format("{:<16}{:>8} kB\n", name, bytes / kibibyte);
    }
    return text;
}

/// The model keeps no load averages, so they read as zeros here and in sysinfo.
std::string load_average(TaskTable& tasks) {
    const auto runnable = std::ranges::count_if(
        tasks.all(), [](const auto& entry) { return entry.second.state == TaskState::runnable; });
    return fmt::format("0.00 0.00 0.00 {}/{} {}\n", runnable, tasks.all().size(),
                       tasks.all().rbegin()->first);
}

/// The model does not keep the idle time, so the second field is zero.
std::string uptime(Nanoseconds now) {
    const u64 hundredths = scale(now, 100, nanoseconds_per_second);
    return fmt::format("{}.{:02} 0.00\n", hundredths / 100, hundredths % 100);
}

ProcNode kernel_parameters(const GlobalState& globals) {
    const auto line = [](const auto& value) { return fmt::format("{}\n", value); };
    const u64 max_sample_rate = globals.perf != nullptr ? globals.perf->max_sample_rate() : 0;
    return ProcNode::folder_of({{"kernel/hostname", line("pmusim")},
                                {"kernel/ngroups_max", line(NGROUPS_MAX)},
                                {"kernel/osrelease", line(globals.settings.release)},
                                {"kernel/ostype", line("Linux")},
                                {"kernel/perf_event_max_sample_rate", line(max_sample_rate)},
                                {"kernel/perf_event_paranoid", line(-1)},
                                {"kernel/threads-max", line(TaskTable::max_tasks)},
                                {"vm/mmap_min_addr", line(globals.abi->layout().lowest_address)},
                                {"vm/overcommit_memory", line(1)}});
}

Children fixed_proc_entries(GlobalState& globals, TaskId reader) {
    return {{"cpuinfo", ProcNode::file([&globals](Nanoseconds) { return cpu_info(globals); })},
            {"loadavg", ProcNode::file([&globals](Nanoseconds) { return load_average(globals.tasks); })},
            {"meminfo", ProcNode::file([&globals](Nanoseconds) { return memory_info(globals.frames); })},
            {"mounts", ProcNode::link("self/mounts")},
            {"self", ProcNode::link(std::to_string(reader.pid))},
            {"sys", kernel_parameters(globals)},
            {"thread-self", ProcNode::link(fmt::format("{}/task/{}", reader.pid, reader.tid))},
            {"uptime", ProcNode::file(uptime)},
            {"version",
             ProcNode::text(fmt::format("Linux version {} (pmusim) #1 SMP\n", globals.settings.release))}};
}

ProcNode proc_folder(GlobalState& globals, TaskId reader) {
    const auto list = [&globals, reader] {
        Children entries = fixed_proc_entries(globals, reader);
        entries.merge(process_folders(globals));
        return entries;
    };
    return ProcNode::folder(list, [&globals, reader](const std::string& name) {
        const std::optional<ProcNode> folder = process_folder(globals, number_in_name(name).value_or(0));
        return folder ? folder : ProcNode::child_of(fixed_proc_entries(globals, reader), name);
    });
}

}  // namespace

ProcNode system_tree(GlobalState& globals, const Task& reader) {
    return ProcNode::folder([&globals, id = reader.id] {
        return Children{{"proc", proc_folder(globals, id)},
                        {"sys", ProcNode::folder([&globals] {
                             return ProcNode::folder_of(globals.settings.cpu.files).children();
                         })}};
    });
}

}  // namespace pmusim::process
