#pragma once

#include "process/files/waitable_files.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Models a file from signalfd(). It holds no signals itself, but shows each task those that are pending for
/// it.
class SignalFile final : public WaitableFile {
public:
    SignalFile(GlobalState& globals, int status_flags, SignalSet mask)
        : WaitableFile("signalfd", status_flags), globals_(globals), mask_(mask) {}

    void set_mask(SignalSet mask) { mask_ = mask; }
    /// Does the work of read(), which needs the calling task. Taking a signal can take simulated time.
    u64 take_signals(const Context& context, std::span<u8> bytes) const;

    void note_caller(u32 pid, u32 tid) override { caller_ = {pid, tid}; }
    int readiness() const override;
    WaitQueue& waiters_for(int events) override;

private:
    GlobalState& globals_;
    SignalSet mask_;
    TaskId caller_{};
};

}  // namespace pmusim::process
