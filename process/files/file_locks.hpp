#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include <fcntl.h>

#include "process/common/range_set.hpp"
#include "process/files/open_file.hpp"

// These classes model the guests' file locks. To the host all guests are one process, so the model arbitrates
// between them, and the host holds the union of their locks against its other processes.
namespace pmusim::process {

class LockOwner;
class LockWait;

struct Lock {
    /// This is one more than the largest offset in a file.
    static constexpr u64 end_of_any_file = bit(63);

    /// The type is F_RDLCK, F_WRLCK or F_UNLCK.
    int type = F_UNLCK;
    Extent extent{0, end_of_any_file};

    bool operator==(const Lock&) const = default;
};

/// Describes a lock that conflicts with a requested one.
struct LockConflict {
    Lock lock;
    /// F_GETLK reports this as l_pid.
    int pid = -1;
    /// The owner is null if a host process holds the lock.
    LockOwner* owner = nullptr;
};

/// Models a lease of F_SETLEASE.
struct Lease {
    explicit Lease(OpenFile& holder) : file(holder) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { waiters.wake_all(); }

    void change(int new_type) {
        type = new_type;
        target.reset();
        waiters.wake_all();
    }

    OpenFile& file;
    int type = F_UNLCK;
    /// The holder has been told to change the lease to this type.
    std::optional<int> target;
    /// These tasks wait to open the file.
    WaitQueue waiters;
};

/// Holds either the record locks or the flock locks on one file. The two kinds do not interact.
class LockedFile {
public:
    /// Returns the first lock of another guest that `asker` would have to wait for.
    std::optional<LockConflict> guest_conflict(const Lock& lock, const LockOwner* asker) const;
    /// Returns a conflicting record lock of a host process, if there is one.
    std::optional<LockConflict> host_conflict(const Lock& lock) const;
    /// Mirrors each later record lock to the host, through a descriptor that this object owns.
    void share_with_host(const HostFile& file);

    /// This is the newest waiter. Another that wants the same lock queues behind it.
    std::weak_ptr<LockWait> last_wait;
    std::vector<std::weak_ptr<Lease>> leases;

private:
    friend class LockOwner;

    /// Returns the error, or 0.
    int set_on_host(const Lock& lock) const;
    /// Unlocks on the host the parts of the extent that no guest holds.
    void release_on_host(Extent extent) const;

    std::list<LockOwner*> holders_;
    std::optional<HostDescriptor> host_locks_;
};

/// Holds the locks that one process, or one open file, has on a file. Destroying it releases them.
class LockOwner {
public:
    /// The pid is -1 if the owner is an open file.
    LockOwner(std::shared_ptr<LockedFile> file, int pid) : file_(std::move(file)), pid_(pid) {}
    LockOwner(const LockOwner&) = delete;
    LockOwner& operator=(const LockOwner&) = delete;
    ~LockOwner() { set({}); }

    /// Takes or releases a lock, which must not conflict with another guest's. Returns the host's error, or
    /// 0.
    int set(const Lock& lock);

    LockedFile& file() const { return *file_; }
    int pid() const { return pid_; }
    bool holds_any() const { return place_.has_value(); }
    bool holds(int type) const { return !(type == F_WRLCK ? write_locks_ : read_locks_).empty(); }

    /// These tasks are woken when the owner releases or downgrades a lock.
    WaitQueue waiters;
    /// This is set while the owner itself waits for a lock on this file.
    std::weak_ptr<LockWait> own_wait;
    /// Only the owner of an open file's record locks can have a lease.
    std::shared_ptr<Lease> lease;

private:
    friend class LockedFile;

    std::shared_ptr<LockedFile> file_;
    int pid_;
    RangeSet read_locks_;
    RangeSet write_locks_;
    /// While the owner holds a lock, this is its position in the file's list of holders.
    std::optional<std::list<LockOwner*>::iterator> place_;
};

/// Returns the `struct flock` that describes a lock, with offsets from the start of the file.
struct flock as_flock(const Lock& lock);
/// Models Linux's `flock64_to_posix_lock`, and throws its errors. `origin` is the offset that l_whence stands
/// for.
Lock lock_from(const struct flock& request, i64 origin);

}  // namespace pmusim::process
