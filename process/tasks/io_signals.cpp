#include "process/tasks/io_signals.hpp"

#include <climits>
#include <cstdlib>

#include <fcntl.h>
#include <poll.h>

#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process {
namespace {

void set_owner_of_kind(Call& call, OpenFile& file, int kind, int id) {
    require(kind == F_OWNER_TID || kind == F_OWNER_PID || kind == F_OWNER_PGRP, EINVAL);
    TaskTable& tasks = call.globals.tasks;
    require(id == 0 || kind == F_OWNER_PGRP || tasks.find(id) != nullptr || tasks.find_process(id) != nullptr,
            ESRCH);
    file.owner.kind = kind;
    file.owner.id = id;
    file.owner.notify = [&globals = call.globals, &file,
                         run = std::weak_ptr(call.globals.lifetime)](int code) {
        if (!run.expired()) {
            signal_owner(globals, file, code);
        }
    };
}

/// Returns si_band, as Linux's `band_table` gives it.
int band_of(int code) {
    switch (code) {
    case POLL_IN:
        return poll_readable;
    case POLL_OUT:
        return poll_writable | POLLWRBAND;
    case POLL_MSG:
        return poll_readable | POLLMSG;
    case POLL_HUP:
        return POLLHUP | POLLERR;
    default:
        return POLLERR;
    }
}

}  // namespace

void set_owner(Call& call, OpenFile& file, int id) {
    require(id != INT_MIN, EINVAL);
    set_owner_of_kind(call, file, id < 0 ? F_OWNER_PGRP : F_OWNER_PID, std::abs(id));
}

i64 owner_of(const OpenFile& file) {
    return file.owner.kind == F_OWNER_PGRP ? -i64{file.owner.id} : file.owner.id;
}

void signal_owner(GlobalState& globals, OpenFile& file, int code) {
    const OpenFile::Owner& owner = file.owner;
    // Urgent data on a socket and the breaking of a lease need no O_ASYNC.
    if (owner.id == 0 || ((file.flags() & O_ASYNC) == 0 && code != POLL_PRI && code != POLL_MSG)) {
        return;
    }
    // Only a signal chosen with F_SETSIG says which file it is about.
    SignalInfo info{.number = code == POLL_PRI ? SIGURG : SIGIO};
    if (owner.signal != 0 && code != POLL_PRI) {
        const auto band =
            static_cast<int>(globals.abi->data_model().conventions.poll_events.to_guest(band_of(code)));
        info = {.number = owner.signal, .code = code, .file = SignalInfo::File{band, owner.descriptor}};
    }
    Task* task = globals.tasks.find(owner.id);
    if (owner.kind == F_OWNER_TID) {
        if (task != nullptr) {
            send_signal(globals, *task, info);
        }
        return;
    }
    for (auto& [pid, process] : globals.tasks.processes()) {
        const bool is_named = pid == owner.id || (task != nullptr && task->id.pid == pid);
        if (owner.kind == F_OWNER_PGRP ? process.group == owner.id : is_named) {
            send_signal(globals, process, info);
        }
    }
}

Result fcntl_owner(Call& call, OpenFile& file, int command) {
    OpenFile::Owner& owner = file.owner;
    switch (command) {
    case F_SETOWN:
        set_owner(call, file, call.integer(2));
        return 0;
    case F_GETOWN:
        return owner_of(file);
    case F_SETOWN_EX: {
        StructReader reader = call.reader(2);
        const auto kind = static_cast<int>(reader.integer(sizeof(i32)));
        set_owner_of_kind(call, file, kind, static_cast<int>(reader.integer(sizeof(i32))));
        return 0;
    }
    case F_GETOWN_EX:
        call.writer().integer(sizeof(i32), owner.kind).integer(sizeof(i32), owner.id).store(call[2]);
        return 0;
    case F_SETSIG:
        require(call[2] <= static_cast<u64>(call.conventions().signals.count), EINVAL);
        owner.signal = call.signal(2);
        return 0;
    default:
        return call.conventions().signals.numbers.to_guest(owner.signal);
    }
}

}  // namespace pmusim::process
