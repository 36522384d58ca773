#include "process/calls/leases.hpp"

#include <algorithm>
#include <csignal>
#include <memory>
#include <vector>

#include <fcntl.h>
#include <unistd.h>

#include "process/calls/descriptors.hpp"
#include "process/files/file_locks.hpp"
#include "process/tasks/io_signals.hpp"

namespace pmusim::process::calls {
namespace {

/// This is the default of fs.lease-break-time.
constexpr Nanoseconds lease_break_time = 45 * nanoseconds_per_second;

bool writes(const OpenFile& file) {
    return (file.flags() & O_ACCMODE) != O_RDONLY;
}

/// A read lease needs a file that no one has open for writing, and a write lease one that no one else has
/// open. Models Linux's `check_conflicting_open`.
bool has_conflicting_open(const Call& call, const HostFile& file, int type) {
    const FileId id = id_of(file.status());
    return std::ranges::any_of(call.globals.tasks.processes(), [&](const auto& process) {
        return std::ranges::any_of(process.second.files.entries(), [&](const auto& entry) {
            const OpenFile& other = *entry.second.file;
            return id_of(other.status()) == id && (other.flags() & O_PATH) == 0 &&
                   (type == F_RDLCK ? writes(other) : &other != &file);
        });
    });
}

}  // namespace

Result control_lease(Call& call, int command) {
    auto* file = dynamic_cast<HostFile*>(&file_argument(call, 0));
    const std::shared_ptr<Lease> held =
        file != nullptr && file->record_locks ? file->record_locks->lease : nullptr;
    if (command == F_GETLEASE) {
        return held ? held->target.value_or(held->type) : F_UNLCK;
    }
    const int type = call.integer(2);
    require(type == F_RDLCK || type == F_WRLCK || type == F_UNLCK, EINVAL);
    require(file != nullptr && S_ISREG(file->status().st_mode), EINVAL);
    require(file->status().st_uid == geteuid() || is_privileged(), EACCES);
    if (type == F_UNLCK) {
        require(held && held->type != F_UNLCK, EAGAIN);
        file->record_locks->lease.reset();
        return 0;
    }
    require(!has_conflicting_open(call, *file, type), EAGAIN);
    if (!file->record_locks) {
        file->record_locks =
            std::make_shared<LockOwner>(call.globals.record_locks.find_or_make(id_of(file->status())), -1);
    }
    LockOwner& owner = *file->record_locks;
    if (!held) {
        owner.lease = std::make_shared<Lease>(*file);
        std::erase_if(owner.file().leases, [](const auto& lease) { return lease.expired(); });
        owner.file().leases.push_back(owner.lease);
    }
    owner.lease->change(type);
    if (file->owner.id == 0) {
        set_owner(call, *file, static_cast<int>(call.task.id.pid));
    }
    file->owner.descriptor = call.integer(0);
    return 0;
}

bool must_wait_for_lease(Call& call, const struct stat& file, int flags) {
    const std::shared_ptr<LockedFile> locked = call.globals.record_locks.find(id_of(file));
    if (!locked || (flags & O_PATH) != 0) {
        return false;
    }
    const int target = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0 ? F_UNLCK : F_RDLCK;
    std::vector<std::weak_ptr<Lease>> told;
    bool conflicts = false;
    for (const std::weak_ptr<Lease>& entry : locked->leases) {
        const std::shared_ptr<Lease> lease = entry.lock();
        if (!lease || lease->type == F_UNLCK || lease->type == target) {
            continue;
        }
        conflicts = true;
        call.wait_on(lease->waiters);
        if (lease->target != target && lease->target != F_UNLCK) {
            lease->target = target;
            lease->file.signal_owner(POLL_MSG);
            told.push_back(lease);
        }
    }
    if (!told.empty()) {
        call.cpu.start_timer(
            call.cpu.clock() + lease_break_time, [told, token = call.globals.timer_token](CpuServices&) {
                for (const std::weak_ptr<Lease>& entry : told) {
                    if (const std::shared_ptr<Lease> lease = entry.lock(); lease && lease->target) {
                        lease->change(*lease->target);
                    }
                }
            });
    }
    require(!conflicts || (flags & O_NONBLOCK) == 0, EAGAIN);
    return conflicts;
}

}  // namespace pmusim::process::calls
