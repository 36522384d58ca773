// This file has the calls on eventfd, timerfd, signalfd, pidfd and epoll descriptors.

#include <array>
#include <climits>
#include <filesystem>
#include <optional>

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/poll_calls.hpp"
#include "process/calls/signal_calls.hpp"
#include "process/files/host_path.hpp"
#include "process/files/waitable_files.hpp"
#include "process/memory/signal_structs.hpp"
#include "process/tasks/process_file.hpp"
#include "process/tasks/signal_delivery.hpp"
#include "process/tasks/signal_file.hpp"

namespace pmusim::process::calls {
namespace {

/// Reads flags such as EFD_CLOEXEC, which have the same values as the flags of open.
int flags_argument(const Call& call, unsigned index, int allowed) {
    const int flags = call.conventions().open_flags.to_host(call[index]);
    require((flags & ~allowed) == 0, EINVAL);
    return flags;
}

Result add_descriptor(const Call& call, std::shared_ptr<OpenFile> file, int flags) {
    return call.process().files.add({std::move(file), (flags & O_CLOEXEC) != 0});
}

template <typename Kind>
Kind& first_argument(Call& call) {
    auto* file = dynamic_cast<Kind*>(&file_argument(call, 0));
    require(file != nullptr, EINVAL);
    return *file;
}

void store_setting(Call& call, u64 address, TimerSetting setting) {
    StructWriter writer = call.writer();
    call.write_time(writer, setting.interval, TimeUnit::nanosecond);
    call.write_time(writer, setting.value, TimeUnit::nanosecond);
    writer.store(address);
}

Result wait_for_events(Call& call, Nanoseconds deadline) {
    constexpr u64 event_size = 16;
    require(call.integer(2) > 0 && static_cast<u32>(call[2]) <= INT_MAX / event_size, EINVAL);
    auto& set = first_argument<Epoll>(call);
    call.wait_on(set);
    // An edge would be lost if it could not be stored.
    require(set.readiness() == 0 || call.memory.prepare(call[1], event_size, Access::write) == event_size,
            EFAULT);
    const std::vector<Epoll::Event> ready = set.take_ready(call.integer(2));
    StructWriter writer = call.writer();
    for (const Epoll::Event& event : ready) {
        writer.integer(sizeof(u32), event.events).integer(sizeof(u64), event.data);
    }
    writer.store(call[1]);
    return finish_or_block(call, ready.size(), deadline);
}

Result eventfd2(Call& call) {
    const int flags = flags_argument(call, 1, O_CLOEXEC | O_NONBLOCK | EFD_SEMAPHORE);
    return add_descriptor(call,
                          std::make_shared<EventFd>(flags & O_NONBLOCK, call.memory.model().byte_order,
                                                    static_cast<u32>(call[0]), (flags & EFD_SEMAPHORE) != 0),
                          flags);
}

Result eventfd(Call& call) {
    call.arguments[1] = 0;
    return eventfd2(call);
}

Result timerfd_create(Call& call) {
    const int clock = call.integer(0);
    require(clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME, EINVAL);
    const ClockKind kind = clock == CLOCK_REALTIME ? ClockKind::realtime : ClockKind::monotonic;
    const int flags = flags_argument(call, 1, O_CLOEXEC | O_NONBLOCK);
    return add_descriptor(call,
                          std::make_shared<TimerFd>(flags & O_NONBLOCK, call.memory.model().byte_order, kind,
                                                    call.globals.timer_token),
                          flags);
}

Result timerfd_settime(Call& call) {
    require((call.integer(1) & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)) == 0, EINVAL);
    auto& timer = first_argument<TimerFd>(call);
    StructReader reader = call.reader(2);
    const Nanoseconds interval = call.read_time(reader, TimeUnit::nanosecond);
    const Nanoseconds value = call.read_time(reader, TimeUnit::nanosecond);
    if (call[3] != 0) {
        store_setting(call, call[3], timer.setting(call.cpu));
    }
    timer.set(call.cpu, {value, interval}, (call.integer(1) & TFD_TIMER_ABSTIME) != 0);
    return 0;
}

Result timerfd_gettime(Call& call) {
    store_setting(call, call[1], first_argument<TimerFd>(call).setting(call.cpu));
    return 0;
}

Result epoll_create(Call& call) {
    require(call.integer(0) > 0, EINVAL);
    return add_descriptor(call, std::make_shared<Epoll>(), 0);
}

Result epoll_create1(Call& call) {
    return add_descriptor(call, std::make_shared<Epoll>(), flags_argument(call, 0, O_CLOEXEC));
}

Result epoll_ctl(Call& call) {
    Epoll::Event event;
    if (call.integer(1) != EPOLL_CTL_DEL) {
        StructReader reader = call.reader(3);
        event.events = reader.integer(sizeof(u32));
        event.data = reader.integer(sizeof(u64));
    }
    const std::shared_ptr<OpenFile> file = call.process().files.at(call.integer(2)).file;
    require(call.process().files.is_open(call.integer(0)) && (file->flags() & O_PATH) == 0, EBADF);
    // A file that is always ready has no poll method in Linux.
    require(file->can_block() || S_ISFIFO(file->status().st_mode), EPERM);
    file->note_caller(call.task.id.pid, call.task.id.tid);
    first_argument<Epoll>(call).control(call.integer(1), call.integer(2), file, event);
    return 0;
}

Result epoll_wait(Call& call) {
    return wait_for_events(call, deadline_in_milliseconds(call, 3));
}

Result epoll_pwait(Call& call) {
    set_wait_mask(call, call[4], call[5]);
    return epoll_wait(call);
}

Result epoll_pwait2(Call& call) {
    set_wait_mask(call, call[4], call[5]);
    return wait_for_events(call, call.deadline_from(3, TimeUnit::nanosecond));
}

Result signalfd4(Call& call) {
    call.check_set_size(call[2]);
    const SignalSet mask = call.reader(1).signal_set() & ~unblockable_signals;
    const int flags = flags_argument(call, 3, O_CLOEXEC | O_NONBLOCK);
    if (call.integer(0) == -1) {
        return add_descriptor(call, std::make_shared<SignalFile>(call.globals, flags & O_NONBLOCK, mask),
                              flags);
    }
    first_argument<SignalFile>(call).set_mask(mask);
    call.process().signal_waiters.wake_all();
    return call.integer(0);
}

Result signalfd(Call& call) {
    call.arguments[3] = 0;
    return signalfd4(call);
}

Result pidfd_open(Call& call) {
    const int flags = flags_argument(call, 1, O_NONBLOCK);
    require(call.integer(0) > 0, EINVAL);
    Process* process = call.globals.tasks.find_process(call.integer(0));
    require(process != nullptr, call.globals.tasks.find(call.integer(0)) != nullptr ? EINVAL : ESRCH);
    return add_descriptor(call, std::make_shared<ProcessFile>(process->handle, flags), O_CLOEXEC);
}

Process& process_of_descriptor(Call& call) {
    Process* process = ProcessFile::of(call.process().files, call.integer(0)).process();
    require(process != nullptr, ESRCH);
    return *process;
}

/// A descriptor of /proc/PID serves as well as a pidfd.
Process& process_to_signal(Call& call) {
    const auto* folder = dynamic_cast<const HostFile*>(&file_argument(call, 0));
    if (folder == nullptr) {
        return process_of_descriptor(call);
    }
    const std::filesystem::path path = normalized(folder->path());
    const std::optional<int> pid =
        path.parent_path() == "/proc" ? number_in_name(path.filename()) : std::nullopt;
    require(pid.has_value(), EBADF);
    Process* process = call.globals.tasks.find_process(*pid);
    require(process != nullptr, ESRCH);
    return *process;
}

Result pidfd_send_signal(Call& call) {
    require(call.integer(3) == 0, EINVAL);
    Process& process = process_to_signal(call);
    SignalInfo info = sent_by(call.task, call.signal(1), SI_USER);
    if (call[2] != 0) {
        require(static_cast<int>(call.reader(2).integer(sizeof(i32))) == call.integer(1), EINVAL);
        info = read_signal_info(call.reader(2));
        info.number = call.signal(1);
        require((info.code < 0 && info.code != SI_TKILL) || &process == &call.process(), EPERM);
    }
    return send_to_process(call, &process, info);
}

Result pidfd_getfd(Call& call) {
    require(call.integer(2) == 0, EINVAL);
    Process& process = process_of_descriptor(call);
    require(!process.is_zombie(), ESRCH);
    return add_descriptor(call, process.files.at(call.integer(1)).file, O_CLOEXEC);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"epoll_create", epoll_create},
    {"epoll_create1", epoll_create1},
    {"epoll_ctl", epoll_ctl},
    {"epoll_pwait", epoll_pwait},
    {"epoll_pwait2", epoll_pwait2, TimeWidth::wide},
    {"epoll_wait", epoll_wait},
    {"eventfd", eventfd},
    {"eventfd2", eventfd2},
    {"pidfd_getfd", pidfd_getfd},
    {"pidfd_open", pidfd_open},
    {"pidfd_send_signal", pidfd_send_signal},
    {"signalfd", signalfd},
    {"signalfd4", signalfd4},
    {"timerfd_create", timerfd_create},
    {"timerfd_gettime", timerfd_gettime},
    {"timerfd_gettime64", timerfd_gettime, TimeWidth::wide},
    {"timerfd_settime", timerfd_settime},
    {"timerfd_settime64", timerfd_settime, TimeWidth::wide},
});

}  // namespace

CallRows anonymous_file_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
