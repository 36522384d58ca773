#include "process/tasks/process_file.hpp"

#include "process/common/system_call_error.hpp"

namespace pmusim::process {

ProcessFile::ProcessFile(TaskTable& tasks, Process& process, int status_flags)
    : WaitableFile("pidfd", status_flags),
      tasks_(tasks),
      pid_(process.pid),
      has_ended_(process.is_zombie()),
      on_thread_end_(std::make_shared<Waker::element_type>([this, &process] { watch(process); })) {
    process.child_waiters.add(on_thread_end_);
}

ProcessFile& ProcessFile::of(FileTable& files, int descriptor) {
    auto* file = dynamic_cast<ProcessFile*>(files.at(descriptor).file.get());
    require(file != nullptr, EBADF);
    return *file;
}

void ProcessFile::watch(Process& process) {
    has_ended_ = process.is_zombie();
    if (has_ended_) {
        wake_waiters();
    } else {
        process.child_waiters.add(on_thread_end_);
    }
}

Process* ProcessFile::process() const {
    // A living process that has the id of one that has ended is another process.
    Process* process = tasks_.find_process(pid_);
    return process != nullptr && has_ended_ && !process->is_zombie() ? nullptr : process;
}

}  // namespace pmusim::process
