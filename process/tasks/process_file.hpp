#pragma once

#include <memory>
#include <utility>

#include "process/common/system_call_error.hpp"
#include "process/files/waitable_files.hpp"
#include "process/tasks/task.hpp"

namespace pmusim::process {

/// Models a pidfd, which names a process and becomes readable when that process has ended.
class ProcessFile final : public WaitableFile {
public:
    ProcessFile(std::shared_ptr<ProcessHandle> handle, int status_flags)
        : WaitableFile("pidfd", status_flags), handle_(std::move(handle)) {}

    /// Throws EBADF unless the descriptor is a pidfd.
    static ProcessFile& of(FileTable& files, int descriptor) {
        auto* file = dynamic_cast<ProcessFile*>(files.at(descriptor).file.get());
        require(file != nullptr, EBADF);
        return *file;
    }

    /// Returns null once the process has been reaped.
    Process* process() const { return handle_->process; }
    int readiness() const override {
        return process() == nullptr || process()->is_zombie() ? poll_readable : 0;
    }
    WaitQueue& waiters_for(int /*events*/) override { return handle_->exit_waiters; }

private:
    std::shared_ptr<ProcessHandle> handle_;
};

}  // namespace pmusim::process
