#include "process/tasks/signal_file.hpp"

#include <algorithm>
#include <optional>

#include <sys/signalfd.h>

#include "process/common/system_call_error.hpp"
#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process {
namespace {

/// Appends a `struct signalfd_siginfo`, which has the same layout on every port.
void write_record(StructWriter& writer, const SignalInfo& info) {
    const SignalConventions& signals = writer.model().conventions.signals;
    const u64 end = writer.size() + sizeof(signalfd_siginfo);
    const bool is_timer = info.code == SI_TIMER;
    const SignalInfo::File file = info.file.value_or(SignalInfo::File{});
    const int status = info.child_status.value_or(0);
    // sival_int is the part of the value that comes first in memory.
    const bool is_high_half =
        writer.model().word_size == sizeof(u64) && writer.model().byte_order == std::endian::big;
    const auto put = [&](u32 value) { writer.integer(sizeof(u32), value); };
    put(signals.numbers.to_guest(info.number));
    put(0);  // ssi_errno
    put(signals.codes.to_guest(info.code));
    put(is_timer ? 0 : info.sender);
    put(is_timer ? 0 : info.sender_detail);
    put(file.descriptor);
    put(is_timer ? info.sender : 0);
    put(file.band);
    put(is_timer ? info.sender_detail : 0);
    put(0);  // ssi_trapno
    put(info.code == CLD_EXITED ? status : signals.numbers.to_guest(status));
    put(is_high_half ? info.value >> 32 : info.value);
    writer.integer(sizeof(u64), info.value).pad_to(end);
}

}  // namespace

u64 SignalFile::take_signals(const Context& context, std::span<u8> bytes) const {
    require(bytes.size() >= sizeof(signalfd_siginfo), EINVAL);
    StructWriter writer(context.abi().data_model());
    while (writer.size() + sizeof(signalfd_siginfo) <= bytes.size()) {
        const std::optional<int> signal = next_among(context.task, mask_);
        if (!signal) {
            break;
        }
        write_record(writer, take_signal(context, *signal));
    }
    require(writer.size() != 0, EAGAIN);
    std::ranges::copy(writer.bytes(), bytes.begin());
    return writer.size();
}

int SignalFile::readiness() const {
    const Task* task = globals_.tasks.find(caller_.tid);
    const Process* process = globals_.tasks.find_process(caller_.pid);
    const SignalSet pending =
        (task != nullptr ? task->pending.set() : 0) | (process != nullptr ? process->pending.set() : 0);
    return (pending & mask_) != 0 ? POLLIN : 0;
}

WaitQueue& SignalFile::waiters_for(int /*events*/) {
    Process* process = globals_.tasks.find_process(caller_.pid);
    return process != nullptr ? process->signal_waiters : waiters_;
}

}  // namespace pmusim::process
