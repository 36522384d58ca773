#pragma once

#include <functional>
#include <memory>

#include <sys/stat.h>

#include "process/ipc/system_v.hpp"
#include "process/tasks/call.hpp"

// The calls on the three kinds of System V object share these helpers.
namespace pmusim::process::calls {

/// Spends the time of a System V call, and returns the guest's calendar time in seconds. No time passes in
/// the rest of the call until it has finished with the objects.
u64 begin_system_v_call(Call& call);
SystemV& system_v(const Call& call);

/// Throws EACCES unless the caller has `rights`, such as S_IRUSR. Every object is the caller's own.
void check_rights(const IpcObject& object, u32 rights);
/// Returns the command of a control call. The structures always have the layout that IPC_64 asks for.
int control_command(const Call& call, unsigned index);
/// Returns a writer that holds the object's `struct ipc64_perm`.
StructWriter describe_permissions(Call& call, const IpcObject& object);
/// Does the work of IPC_SET for the `struct ipc64_perm` that starts at `address`.
void set_permissions(Call& call, IpcObject& object, u64 address, u64 now);
/// Appends a time as a word, or as two if a word has only 32 bits.
void write_split_time(StructWriter& writer, u64 seconds);
/// Returns whether the port puts the upper halves of times at the end of `shmid64_ds` and `semid64_ds`.
bool has_times_apart(const Call& call);

/// Does the work of shmget, semget and msgget, whose key is argument 0. Models Linux's `ipcget`.
template <typename Object>
Result find_or_create(Call& call, IpcTable<Object>& table, int flags,
                      const std::function<std::shared_ptr<Object>()>& create,
                      const std::function<bool(const Object&)>& is_large_enough) {
    const u64 now = begin_system_v_call(call);
    if (const std::shared_ptr<Object> found = table.with_key(call.integer(0))) {
        require((flags & (IPC_CREAT | IPC_EXCL)) != (IPC_CREAT | IPC_EXCL), EEXIST);
        require(is_large_enough(*found), EINVAL);
        check_rights(*found, (flags | flags << 3 | flags << 6) & S_IRWXU);
        return found->id;
    }
    require(call.integer(0) == IPC_PRIVATE || (flags & IPC_CREAT) != 0, ENOENT);
    const std::shared_ptr<Object> object = create();
    object->key = call.integer(0);
    object->mode = flags & ACCESSPERMS;
    object->uid = geteuid();
    object->gid = getegid();
    object->changed_at = now;
    return table.add(object);
}

// These handlers are in shared_memory_calls.cpp, semaphore_calls.cpp and message_queue_calls.cpp.
Result shmget(Call& call);
Result shmat(Call& call);
Result shmdt(Call& call);
Result shmctl(Call& call);
Result semget(Call& call);
Result semop(Call& call);
Result semtimedop(Call& call);
Result semctl(Call& call);
Result msgget(Call& call);
Result msgsnd(Call& call);
Result msgrcv(Call& call);
Result msgctl(Call& call);

}  // namespace pmusim::process::calls
