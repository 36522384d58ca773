// This file has record locks, open file description locks, and flock.

#include "process/calls/lock_calls.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <sys/file.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/files/file_locks.hpp"
#include "process/files/host_changes.hpp"

namespace pmusim::process {

/// The state of a call that waits for a lock. It is not private, because file_locks.hpp points to it.
class LockWait final : public CallState, public HostWatch {
public:
    LockWait() = default;
    LockWait(const LockWait&) = delete;
    LockWait& operator=(const LockWait&) = delete;
    ~LockWait() override { followers.wake_all(); }

    bool has_waiters() const override { return !host_lock_waiters.empty(); }
    /// The host cannot be asked whether a flock is free, so the call simply tries again.
    void check() override { host_lock_waiters.wake_all(); }

    std::weak_ptr<LockOwner> owner;
    Lock lock;
    /// The call sleeps on this queue while a host process holds the lock.
    WaitQueue host_lock_waiters;
    /// The next call that wants the same write lock sleeps here, so that a release does not wake them all.
    WaitQueue followers;
};

}  // namespace pmusim::process

namespace pmusim::process::calls {
namespace {

enum class LockAction : u8 { test, set, set_or_wait };

struct LockCommand {
    int number;
    LockAction action;
    bool has_wide_offsets = false;
    bool is_for_open_file = false;
};

constexpr auto lock_commands = std::to_array<LockCommand>({
    {F_GETLK, LockAction::test},
    {F_SETLK, LockAction::set},
    {F_SETLKW, LockAction::set_or_wait},
    {wide_getlk, LockAction::test, true},
    {wide_setlk, LockAction::set, true},
    {wide_setlkw, LockAction::set_or_wait, true},
    {F_OFD_GETLK, LockAction::test, true, true},
    {F_OFD_SETLK, LockAction::set, true, true},
    {F_OFD_SETLKW, LockAction::set_or_wait, true, true},
});

/// A rerun keeps its locks from the host, so that parallel reruns do not block each other.
bool shares_locks_with_host() {
    return !HostChanges::of_this_process().is_rerun();
}

/// Returns the pid of a process whose record lock process `pid` waits for, or -1.
int awaited_process(TaskTable& tasks, int pid) {
    for (const Task* task : tasks.find_process(pid)->tasks) {
        const CallState* state = task->blocked_call ? task->blocked_call->state.get() : nullptr;
        const auto* wait = dynamic_cast<const LockWait*>(state);
        const std::shared_ptr<LockOwner> owner = wait != nullptr ? wait->owner.lock() : nullptr;
        if (owner && owner->pid() == pid) {
            const std::optional<LockConflict> conflict =
                owner->file().guest_conflict(wait->lock, owner.get());
            return conflict ? conflict->pid : -1;
        }
    }
    return -1;
}

/// Models Linux's `posix_locks_deadlock`, which follows only processes, and gives up on a long chain.
bool would_deadlock(TaskTable& tasks, int waiter, int holder) {
    constexpr unsigned max_steps = 11;
    for (unsigned step = 0; step < max_steps && waiter > 0 && holder > 0; ++step) {
        holder = awaited_process(tasks, holder);
        if (holder == waiter) {
            return true;
        }
    }
    return false;
}

/// Blocks the call until the lock may be free. `holder` is null if a host process holds the lock.
Result wait_for_lock(Call& call, const std::shared_ptr<LockOwner>& owner, const Lock& lock,
                     LockOwner* holder) {
    std::shared_ptr<LockWait> ahead;
    if (!call.state) {
        const auto first_wait = std::make_shared<LockWait>();
        call.state = first_wait;
        ahead = std::exchange(owner->file().last_wait, first_wait).lock();
    }
    const auto wait = std::static_pointer_cast<LockWait>(call.state);
    wait->owner = owner;
    wait->lock = lock;
    const bool waits_twice = !owner->own_wait.expired();
    if (!waits_twice) {
        owner->own_wait = wait;
    }

    // Whatever keeps the call ahead waiting keeps this one waiting too, unless it is this owner's own lock.
    if (ahead && ahead->lock == lock && lock.type == F_WRLCK && !owner->holds_any() && !waits_twice) {
        call.wait_on(ahead->followers);
    } else if (holder == nullptr) {
        call.wait_on(wait->host_lock_waiters);
        call.globals.host_waits.add(wait);
    } else {
        call.wait_on(holder->waiters);
        if (!holder->own_wait.expired()) {
            wait->followers.wake_all();
        }
    }
    return call.block(OnSignal::restart_if_asked);
}

/// `set` takes the lock once no guest is in the way, and returns the host's error or 0.
Result take_lock(Call& call, const std::shared_ptr<LockOwner>& owner, const Lock& lock, bool waits,
                 const std::function<int()>& set) {
    const std::optional<LockConflict> conflict = owner->file().guest_conflict(lock, owner.get());
    int error = EAGAIN;
    if (!conflict) {
        const auto wait_limit =
            waits && !call.state ? HostWaits::WaitLimit::while_alone : HostWaits::WaitLimit::none;
        call.globals.host_waits.wait_with_time_stopped(wait_limit, [&] {
            error = set();
            return error != EAGAIN;
        });
    }
    if (error != EAGAIN || !waits) {
        require(error == 0, error);
        return 0;
    }
    require(!conflict || !would_deadlock(call.globals.tasks, owner->pid(), conflict->pid), EDEADLK);
    return wait_for_lock(call, owner, lock, conflict ? conflict->owner : nullptr);
}

HostFile& lockable_file(Call& call) {
    HostFile& file = host_file_argument(call, 0, EINVAL);
    require((file.flags() & O_PATH) == 0, EBADF);
    return file;
}

bool has_system_id(const Call& call, unsigned offset_size) {
    return offset_size == sizeof(i32) && call.conventions().irix_file_structures;
}

struct flock read_request(Call& call, unsigned offset_size) {
    StructReader reader = call.reader(2);
    struct flock request{};
    request.l_type = static_cast<i16>(reader.integer(sizeof(i16)));
    request.l_whence = static_cast<i16>(reader.integer(sizeof(i16)));
    request.l_start = reader.signed_integer(offset_size);
    request.l_len = reader.signed_integer(offset_size);
    if (has_system_id(call, offset_size)) {
        reader.word();
    }
    request.l_pid = static_cast<i32>(reader.integer(sizeof(i32)));
    return request;
}

void store_answer(Call& call, const struct flock& answer, unsigned offset_size) {
    require(offset_size == sizeof(i64) ||
                answer.l_start + std::max<i64>(answer.l_len - 1, 0) <= std::numeric_limits<i32>::max(),
            EOVERFLOW);
    StructWriter writer = call.writer();
    writer.integer(sizeof(i16), answer.l_type).integer(sizeof(i16), answer.l_whence);
    writer.integer(offset_size, answer.l_start).integer(offset_size, answer.l_len);
    if (has_system_id(call, offset_size)) {
        writer.word(0);
    }
    writer.integer(sizeof(i32), answer.l_pid).store(call[2]);
}

i64 origin_of(const HostFile& file, int whence) {
    require(whence == SEEK_SET || whence == SEEK_CUR || whence == SEEK_END, EINVAL);
    if (whence == SEEK_CUR) {
        return std::max<i64>(::lseek(file.descriptor(), 0, SEEK_CUR), 0);
    }
    return whence == SEEK_END ? file.status().st_size : 0;
}

std::shared_ptr<LockOwner> record_lock_owner(const Call& call, HostFile& file, bool is_open_file) {
    const FileId id = id_of(file.status());
    std::shared_ptr<LockOwner>& owner = is_open_file ? file.record_locks : call.process().files.locks_on(id);
    if (!owner) {
        const int pid = is_open_file ? -1 : static_cast<int>(call.task.id.pid);
        owner = std::make_shared<LockOwner>(call.globals.record_locks.find_or_make(id), pid);
    }
    if (shares_locks_with_host()) {
        owner->file().share_with_host(file);
    }
    return owner;
}

/// Returns the structure with which F_GETLK answers.
struct flock test_lock(const LockOwner& owner, const Lock& lock, struct flock request) {
    require(lock.type != F_UNLCK, EINVAL);
    std::optional<LockConflict> conflict = owner.file().guest_conflict(lock, &owner);
    conflict = conflict ? conflict : owner.file().host_conflict(lock);
    if (!conflict) {
        request.l_type = F_UNLCK;
        return request;
    }
    struct flock answer = as_flock(conflict->lock);
    answer.l_pid = conflict->pid;
    return answer;
}

Result flock(Call& call) {
    const int operation = call.integer(1) & ~LOCK_NB;
    require(operation == LOCK_SH || operation == LOCK_EX || operation == LOCK_UN, EINVAL);
    HostFile& file = lockable_file(call);
    if (!file.whole_file_lock) {
        file.whole_file_lock =
            std::make_shared<LockOwner>(call.globals.whole_file_locks.find_or_make(id_of(file.status())), -1);
    }
    LockOwner& owner = *file.whole_file_lock;
    // A flock belongs to an open file on the host too, so the host descriptor behind the guest's file can
    // hold it.
    const auto set = [&](int host_operation, const Lock& lock) {
        const bool is_refused =
            shares_locks_with_host() && ::flock(file.descriptor(), host_operation | LOCK_NB) != 0;
        return is_refused ? errno : owner.set(lock);
    };
    const Lock wanted{operation == LOCK_EX ? F_WRLCK : F_RDLCK};
    // Linux gives the old lock up before it tries for one of the other type.
    if (operation == LOCK_UN || (owner.holds_any() && !owner.holds(wanted.type))) {
        set(LOCK_UN, {});
    }
    if (operation == LOCK_UN) {
        return 0;
    }
    return take_lock(call, file.whole_file_lock, wanted, (call.integer(1) & LOCK_NB) == 0,
                     [&] { return set(operation, wanted); });
}

constexpr auto rows = std::to_array<SystemCall>({
    {"flock", flock},
});

}  // namespace

Result control_lock(Call& call, int number) {
    const auto* command = std::ranges::find(lock_commands, number, &LockCommand::number);
    require(command != lock_commands.end(), EINVAL);
    const unsigned offset_size = command->has_wide_offsets ? sizeof(i64) : call.word_size();
    HostFile& file = lockable_file(call);
    const struct flock request = read_request(call, offset_size);
    // A call that has waited keeps its range, although the file's size or position may have changed.
    const Lock lock = call.state ? static_cast<const LockWait&>(*call.state).lock
                                 : lock_from(request, origin_of(file, request.l_whence));
    require(!command->is_for_open_file || request.l_pid == 0, EINVAL);
    const std::shared_ptr<LockOwner> owner = record_lock_owner(call, file, command->is_for_open_file);
    if (command->action == LockAction::test) {
        store_answer(call, test_lock(*owner, lock, request), offset_size);
        return 0;
    }
    const int wrong_mode = lock.type == F_WRLCK ? O_RDONLY : O_WRONLY;
    require(lock.type == F_UNLCK || (file.flags() & O_ACCMODE) != wrong_mode, EBADF);
    return take_lock(call, owner, lock, command->action == LockAction::set_or_wait,
                     [&] { return owner->set(lock); });
}

CallRows lock_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
