#pragma once

#include <string>

#include "process/tasks/context.hpp"

// These functions write the files of /proc/PID in Linux's formats.
namespace pmusim::process {

/// Names the process or thread that a folder describes.
struct ProcSubject {
    Process& process;
    /// This is the thread, or the process's first. It is null for a zombie.
    Task* task;
    u32 id;

    const std::string& name() const { return task != nullptr ? task->name : process.name_at_exit; }
};

/// With `details`, the text is that of `smaps`.
std::string maps_text(const Process& process, bool details);
std::string stat_text(const ProcSubject& subject, const Usage& usage);
std::string statm_text(const Process& process);
std::string status_text(const ProcSubject& subject, const GlobalState& globals);
std::string limits_text(const Process& process, const Conventions& conventions);

}  // namespace pmusim::process
