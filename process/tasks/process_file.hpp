#pragma once

#include "process/files/waitable_files.hpp"
#include "process/tasks/task_table.hpp"

namespace pmusim::process {

/// Models a pidfd, which names a process and becomes readable when that process has ended.
class ProcessFile final : public WaitableFile {
public:
    ProcessFile(TaskTable& tasks, Process& process, int status_flags);
    ProcessFile(const ProcessFile&) = delete;
    ProcessFile& operator=(const ProcessFile&) = delete;

    /// Throws EBADF unless the descriptor is a pidfd.
    static ProcessFile& of(FileTable& files, int descriptor);

    /// Returns null once the process has been reaped.
    Process* process() const;
    int readiness() const override { return has_ended_ ? poll_readable : 0; }

private:
    void watch(Process& process);

    TaskTable& tasks_;
    u32 pid_;
    bool has_ended_;
    /// This waker is on the queue that the process wakes when one of its threads ends.
    Waker on_thread_end_;
};

}  // namespace pmusim::process
