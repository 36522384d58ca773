#include "process/tasks/io_signals.hpp"

#include <fcntl.h>
#include <poll.h>

#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process {
namespace {

void set_owner(Call& call, OpenFile::Owner& owner, int kind, int id) {
    require(kind == F_OWNER_TID || kind == F_OWNER_PID || kind == F_OWNER_PGRP, EINVAL);
    TaskTable& tasks = call.globals.tasks;
    require(id == 0 || kind == F_OWNER_PGRP || tasks.find(id) != nullptr || tasks.find_process(id) != nullptr,
            ESRCH);
    owner.kind = kind;
    owner.id = id;
}

}  // namespace

void signal_owner(GlobalState& globals, OpenFile& file, int code) {
    const OpenFile::Owner& owner = file.owner;
    if ((file.flags() & O_ASYNC) == 0 || owner.id == 0) {
        return;
    }
    // Only a signal chosen with F_SETSIG says which file it is about.
    SignalInfo info{.number = SIGIO};
    if (owner.signal != 0) {
        const int band = code == POLL_HUP ? POLLHUP | POLLERR : POLLIN | POLLRDNORM;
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
        set_owner(call, owner, call.integer(2) < 0 ? F_OWNER_PGRP : F_OWNER_PID,
                  static_cast<int>(std::abs(i64{call.integer(2)})));
        return 0;
    case F_GETOWN:
        return owner.kind == F_OWNER_PGRP ? -u64{owner.id} : owner.id;
    case F_SETOWN_EX: {
        StructReader reader = call.reader(2);
        const auto kind = static_cast<int>(reader.integer(sizeof(i32)));
        set_owner(call, owner, kind, static_cast<int>(reader.integer(sizeof(i32))));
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
