#pragma once

#include <list>

#include <fcntl.h>

#include "process/common/range_set.hpp"
#include "process/files/open_file.hpp"

// The guests' file locks. To the host all guests are one process, so the model decides between them, and the
// host holds the sum of their locks against its other processes.
namespace pmusim::process {

class LockOwner;
class LockWait;

struct Lock {
    /// One more than the largest offset in a file.
    static constexpr u64 end_of_any_file = bit(63);

    /// F_RDLCK, F_WRLCK or F_UNLCK.
    int type = F_UNLCK;
    Extent extent{0, end_of_any_file};

    bool operator==(const Lock&) const = default;
};

/// A lock that stands in the way of another.
struct LockConflict {
    Lock lock;
    /// As F_GETLK reports it.
    int pid = -1;
    /// Null if it is a process of the host.
    LockOwner* owner = nullptr;
};

/// The record locks on one file, or the locks of flock, which do not interact with those.
class LockedFile {
public:
    /// The first guest's lock that `asker` would have to wait for.
    std::optional<LockConflict> guest_conflict(const Lock& lock, const LockOwner* asker) const;
    /// The same among the record locks of the host's processes.
    std::optional<LockConflict> host_conflict(const Lock& lock) const;
    /// From now on the host is told of each record lock, through a descriptor of this object's own.
    void share_with_host(const HostFile& file);

    /// The newest waiter. Another that wants the same lock queues behind it.
    std::weak_ptr<LockWait> last_wait;

private:
    friend class LockOwner;

    /// Returns the error, or 0.
    int set_on_host(const Lock& lock) const;
    /// Unlocks what no guest holds of the extent.
    void release_on_host(Extent extent) const;

    std::list<LockOwner*> holders_;
    std::optional<HostDescriptor> host_locks_;
};

/// What one process, or one open file, has locked in a file. Its locks end with it.
class LockOwner {
public:
    /// The pid is -1 if the owner is an open file.
    LockOwner(std::shared_ptr<LockedFile> file, int pid) : file_(std::move(file)), pid_(pid) {}
    LockOwner(const LockOwner&) = delete;
    LockOwner& operator=(const LockOwner&) = delete;
    ~LockOwner() { set({}); }

    /// No other guest's lock may conflict. Returns the host's error, or 0.
    int set(const Lock& lock);

    LockedFile& file() const { return *file_; }
    int pid() const { return pid_; }
    bool holds_any() const { return place_.has_value(); }
    bool holds(int type) const { return !(type == F_WRLCK ? write_locks_ : read_locks_).empty(); }

    /// They are woken when it gives a lock up.
    WaitQueue waiters;
    /// It is set while the owner itself waits for a lock on this file.
    std::weak_ptr<LockWait> own_wait;

private:
    friend class LockedFile;

    std::shared_ptr<LockedFile> file_;
    int pid_;
    RangeSet read_locks_;
    RangeSet write_locks_;
    /// Its place among the file's holders, while it holds a lock.
    std::optional<std::list<LockOwner*>::iterator> place_;
};

/// The `struct flock` that describes a lock, from the start of the file.
struct flock as_flock(const Lock& lock);
/// `origin` is the offset that l_whence stands for. Throws as Linux's `flock64_to_posix_lock` fails.
Lock lock_from(const struct flock& request, i64 origin);

}  // namespace pmusim::process
