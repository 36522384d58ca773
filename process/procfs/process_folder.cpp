// This file builds /proc/PID, which describes one process.

#include <algorithm>
#include <map>
#include <string>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "process/procfs/system_tree.hpp"

namespace pmusim::process {
namespace {

using Children = ProcNode::Children;

constexpr u64 kibibytes_per_page = page_size / 1024;

std::string name_of(const Process& process, const Region& region) {
    if (region.source) {
        return region.source->path;
    }
    if (region.start < process.heap_end && region.end > process.heap_start) {
        return "[heap]";
    }
    return region.grows_down ? "[stack]" : "";
}

std::string maps(const Process& process) {
    constexpr unsigned name_column = 72;
    std::string text;
    for (const Region& region : process.space.regions_in(0, never)) {
        const std::string name = name_of(process, region);
        const bool is_file = name.starts_with('/');
        struct stat file{};
        if (is_file && !is_system_path(name)) {
            stat(name.c_str(), &file);
        }
        const auto letter = [&](int right, char mark) {
            return (region.protection & right) != 0 ? mark : '-';
        };
        const std::string fields = fmt::format(
            "{:08x}-{:08x} {}{}{}{} {:08x} {:02x}:{:02x} {}", region.start, region.end,
            letter(PROT_READ, 'r'), letter(PROT_WRITE, 'w'), letter(PROT_EXEC, 'x'), region.pages ? 's' : 'p',
            is_file ? region.offset : 0, major(file.st_dev), minor(file.st_dev), file.st_ino);
        text += fmt::format("{:<{}} {}\n", fields, name.empty() ? 0 : name_column, name);
    }
    return text;
}

/// Returns the state as the `status` file shows it. The `stat` file shows only its first letter.
std::string_view state_of(const Task& task) {
    if (task.process.stopped_by) {
        return "T (stopped)";
    }
    return task.state == TaskState::runnable ? "R (running)" : "S (sleeping)";
}

u64 in_ticks(Nanoseconds time) {
    return scale(time, user_ticks_per_second, nanoseconds_per_second);
}

/// The fields have the numbers that proc(5) gives them. Those that the model has no figure for are 0.
std::string stat_line(u32 id, const Task& task, const Usage& usage) {
    constexpr unsigned first_number = 4;
    constexpr unsigned field_count = 52;
    constexpr int normal_priority = 20;
    const Process& process = task.process;
    const Usage& children = process.usage_of_children;
    std::map<unsigned, i64> fields = {{4, parent_of(process).pid},
                                      {5, process.group},
                                      {6, process.session},
                                      {8, -1},
                                      {10, usage.page_faults},
                                      {11, children.page_faults},
                                      {14, in_ticks(usage.user)},
                                      {15, in_ticks(usage.kernel)},
                                      {16, in_ticks(children.user)},
                                      {17, in_ticks(children.kernel)},
                                      {18, normal_priority + task.nice},
                                      {19, task.nice},
                                      {20, process.tasks.size()},
                                      {23, process.space.mapped_pages() * page_size},
                                      {24, process.space.resident_pages()},
                                      {39, task.cpu},
                                      {47, process.heap_start}};
    std::string text = fmt::format("{} ({}) {}", id, task.name, state_of(task).front());
    for (unsigned number = first_number; number <= field_count; ++number) {
        text += fmt::format(" {}", fields[number]);
    }
    return text + "\n";
}

std::string status_lines(u32 id, const Task& task) {
    const Process& process = task.process;
    return fmt::format(
               "Name:\t{}\nUmask:\t{:04o}\nState:\t{}\nTgid:\t{}\nPid:\t{}\nPPid:\t{}\nTracerPid:\t0\n",
               task.name, process.umask, state_of(task), process.pid, id, parent_of(process).pid) +
           fmt::format("Uid:\t{0}\t{1}\t{1}\t{1}\nGid:\t{2}\t{3}\t{3}\t{3}\n", getuid(), geteuid(), getgid(),
                       getegid()) +
           fmt::format("VmSize:\t{:>8} kB\nVmRSS:\t{:>8} kB\nThreads:\t{}\n",
                       process.space.mapped_pages() * kibibytes_per_page,
                       process.space.resident_pages() * kibibytes_per_page, process.tasks.size()) +
           fmt::format("voluntary_ctxt_switches:\t{}\nnonvoluntary_ctxt_switches:\t{}\n", task.sleeps,
                       task.preemptions);
}

std::string name_of(const OpenFile& file) {
    const auto* host = dynamic_cast<const HostFile*>(&file);
    if (host != nullptr && !host->path().empty()) {
        return host->path();
    }
    if (const char* terminal = host != nullptr ? ttyname(host->descriptor()) : nullptr) {
        return terminal;
    }
    return S_ISFIFO(file.status().st_mode) ? "pipe:[0]" : "anon_inode:[file]";
}

ProcNode link_to(const std::shared_ptr<OpenFile>& file) {
    return {.type = S_IFLNK, .target = name_of(*file), .open_file = file};
}

ProcNode descriptors(FileTable& files) {
    const auto list = [&files] {
        Children links;
        for (const auto& [number, entry] : files.entries()) {
            links[std::to_string(number)] = link_to(entry.file);
        }
        return links;
    };
    return ProcNode::folder(list, [&files](const std::string& name) {
        const int number = number_in_name(name).value_or(-1);
        return files.is_open(number) ? std::optional(link_to(files.at(number).file)) : std::nullopt;
    });
}

ProcNode threads(Process& process) {
    const auto list = [&process] {
        Children folders;
        for (Task* thread : process.tasks) {
            folders[std::to_string(thread->id.tid)] = process_folder(process, thread);
        }
        return folders;
    };
    return ProcNode::folder(list, [&process](const std::string& name) {
        const auto thread =
            std::ranges::find(process.tasks, static_cast<u32>(number_in_name(name).value_or(0)),
                              [](const Task* task) { return task->id.tid; });
        return thread != process.tasks.end() ? std::optional(process_folder(process, *thread)) : std::nullopt;
    });
}

Children entries(Process& process, Task* thread) {
    Task& task = thread != nullptr ? *thread : *process.tasks.front();
    const u32 id = thread != nullptr ? task.id.tid : process.pid;
    const auto statistics = [&task, id, of_thread = thread != nullptr](Nanoseconds now) {
        return stat_line(id, task, of_thread ? task.usage(now) : usage_of(task.process, now));
    };
    const auto sizes = [&process](Nanoseconds) {
        return fmt::format("{} {} 0 0 0 0 0\n", process.space.mapped_pages(), process.space.resident_pages());
    };
    Children all = {
        {"auxv", ProcNode::text(process.auxiliary_vector)},
        {"cmdline", ProcNode::text(process.arguments)},
        {"comm", ProcNode::text(task.name + "\n")},
        {"cwd", ProcNode::link(process.working_folder)},
        {"environ", ProcNode::text(process.environment)},
        {"exe", ProcNode::link(process.program_path)},
        {"fd", descriptors(process.files)},
        {"maps", ProcNode::file([&process](Nanoseconds) { return maps(process); })},
        {"mounts",
         ProcNode::text("/dev/root / hostfs rw 0 0\nproc /proc proc ro 0 0\nsysfs /sys sysfs ro 0 0\n")},
        {"root", ProcNode::link("/")},
        {"stat", ProcNode::file(statistics)},
        {"statm", ProcNode::file(sizes)},
        {"status", ProcNode::file([&task, id](Nanoseconds) { return status_lines(id, task); })}};
    if (thread == nullptr) {
        all["task"] = threads(process);
    }
    return all;
}

}  // namespace

ProcNode process_folder(Process& process, Task* thread) {
    return ProcNode::folder([&process, thread] { return entries(process, thread); });
}

}  // namespace pmusim::process
