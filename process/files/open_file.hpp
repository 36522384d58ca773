#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <poll.h>
#include <sys/stat.h>

#include "base/random.hpp"
#include "host/host_descriptor.hpp"
#include "process/common/range_set.hpp"
#include "process/common/wait_queue.hpp"

namespace pmusim {
class CpuServices;
}

namespace pmusim::process {

struct ExclusiveWatchers;
class LockOwner;
class SharedPages;

/// Pipes, sockets and regular files report these poll events together.
inline constexpr int poll_readable = POLLIN | POLLRDNORM;
inline constexpr int poll_writable = POLLOUT | POLLWRNORM;
inline constexpr int any_poll_event = ~0;

/// A guest's descriptor refers to an OpenFile, as Linux's does to a `struct file`. Failures throw a
/// SystemCallError; EAGAIN means that the call would have to wait.
class OpenFile {
public:
    /// Says who gets a signal when the file has O_ASYNC and an event occurs on it.
    struct Owner {
        /// The kind is F_OWNER_TID, F_OWNER_PID or F_OWNER_PGRP.
        int kind = 0;
        u32 id = 0;
        /// Signal 0 stands for SIGIO.
        int signal = 0;
        int descriptor = 0;
        /// Sends the signal for an event such as POLL_IN. It is empty until the file has had an owner.
        std::function<void(int code)> notify;
    };

    virtual ~OpenFile() = default;

    /// Does the part of a read that takes simulated time.
    virtual void prepare_read(CpuServices& /*cpu*/) {}
    virtual u64 read(std::span<u8> bytes) = 0;
    /// Returns what read() would, but leaves it to be read. Throws EINVAL if the file cannot be spliced.
    virtual u64 peek(std::span<u8> bytes);
    virtual u64 write(std::span<const u8> bytes) = 0;
    /// Returns whether a read or a write that gives EAGAIN makes the task wait, unless O_NONBLOCK is set.
    virtual bool can_block() const { return true; }
    /// Returns the events that poll would report.
    virtual int readiness() const = 0;
    /// Tells a file whose readiness depends on who asks, as a signalfd's does, which task is about to ask.
    virtual void note_caller(u32 /*pid*/, u32 /*tid*/) {}
    virtual struct stat status() const = 0;
    /// Returns the target of the file's link in /proc/self/fd, unless the file is a HostFile.
    virtual std::string name() const { return "anon_inode:[file]"; }
    /// Returns the access mode and the status flags, as F_GETFL does.
    virtual int flags() const = 0;
    virtual void set_flags(int flags) = 0;

    /// Returns the count for FIONREAD, or nothing if the file does not support it.
    virtual std::optional<u64> bytes_to_read() const { return std::nullopt; }

    /// Returns the pages behind a shared mapping of a file that the kernel implements itself, or null if the
    /// file has none.
    virtual std::shared_ptr<SharedPages> pages_to_map(u64 /*offset*/, u64 /*length*/, int /*protection*/) {
        return nullptr;
    }

    /// Must be called whenever the file may have become ready for `events`. It takes no simulated time.
    void wake_waiters(int events = any_poll_event);
    /// Signals the owner, if the file has O_ASYNC. `code` is an event such as POLL_IN.
    void signal_owner(int code) const;
    /// Does both for one such event.
    void announce(int code);
    /// Returns the queue on which to wait for these poll events. It is also woken by a hang-up or an error.
    virtual WaitQueue& waiters_for(int events);
    void add_waiter(const Waker::weak_type& waker) { waiters_for(any_poll_event).add(waker); }

    Owner owner;
    /// This is null until an epoll instance watches the file with EPOLLEXCLUSIVE.
    std::shared_ptr<ExclusiveWatchers> exclusive_watchers;

protected:
    WaitQueue waiters_;

private:
    // These wait for only one direction, so that room to write does not wake a socket's reader.
    WaitQueue readers_;
    WaitQueue writers_;
};

/// Returns the status of a pipe or a socket that the guest has made.
struct stat status_of_own_file(mode_t mode, u64 inode);

struct DirectoryEntry {
    std::string name;
    u64 inode = 0;
    u8 type = 0;
};

/// Returns a folder's entries, sorted by name. `path` is relative to the descriptor `folder`, as for openat.
std::vector<DirectoryEntry> list_folder(int folder, const std::string& path);

/// Returns whether the file is one of Linux's memory devices, such as /dev/null. `minors` has a bit set for
/// each minor number to accept.
bool is_memory_device(const struct stat& status, u64 minors);

/// Returns whether fallocate in this mode shifts the rest of the file.
bool moves_content(int fallocate_mode);
/// Returns the part of a file whose content fallocate can change. It is empty if the mode only reserves
/// space.
Extent extent_changed_by_fallocate(int mode, Extent extent);

/// A HostFile is a host file that is always ready. No simulated time passes while the host waits for its
/// disk.
class HostFile : public OpenFile {
public:
    /// `path` is absolute, or empty if it is not known.
    HostFile(HostDescriptor descriptor, std::string path)
        : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

    u64 read(std::span<u8> bytes) override;
    u64 peek(std::span<u8> bytes) override;
    u64 write(std::span<const u8> bytes) override;
    bool can_block() const override { return false; }
    int readiness() const override;
    struct stat status() const override;
    int flags() const override;
    void set_flags(int flags) override;
    std::optional<u64> bytes_to_read() const override;

    int descriptor() const { return descriptor_.number(); }
    const std::string& path() const { return path_; }
    std::string host_path() const { return descriptor_.path(); }
    virtual u64 read_at(u64 offset, std::span<u8> bytes);
    u64 write_at(u64 offset, std::span<const u8> bytes) const;
    // These two are pread and pwrite, for mappings. They never throw, and count nothing.
    virtual ssize_t load(u64 offset, std::span<u8> bytes) const;
    virtual ssize_t store(u64 offset, std::span<const u8> bytes) const;
    virtual void truncate(u64 length);
    /// `mode` has the same meaning as for fallocate.
    virtual void allocate(int mode, Extent extent);
    /// Counts a write towards the limits on the use of the host. It never throws.
    virtual void count_write(u64 length) const;
    /// Counts a write, and ends the run if it exceeds a limit.
    void prepare_write(u64 length) const;
    virtual u64 seek(i64 offset, int whence);

    /// Returns the entries of a folder that are still to be read. They are sorted by name, and a position is
    /// an index among them, because the host's order and positions depend on its file system.
    std::span<const DirectoryEntry> remaining_entries();
    u64 entry_position() const { return entry_position_; }

    // These hold the locks of F_OFD_SETLK and of flock. Each is null until it has been used.
    std::shared_ptr<LockOwner> record_locks;
    std::shared_ptr<LockOwner> whole_file_lock;

private:
    virtual std::vector<DirectoryEntry> list_entries() const;

    HostDescriptor descriptor_;
    std::string path_;
    std::optional<std::vector<DirectoryEntry>> entries_;
    u64 entry_position_ = 0;
};

/// A MemoryFile comes from memfd_create. It counts against the host's memory instead of its disk, until it is
/// closed.
class MemoryFile final : public HostFile {
public:
    using HostFile::HostFile;
    ~MemoryFile() override;

    void count_write(u64 length) const override;

private:
    mutable u64 counted_bytes_ = 0;
};

void fill_randomly(std::span<u8> bytes, Random& random);

/// Models /dev/random and /dev/urandom with the run's seeded generator.
class RandomDevice final : public HostFile {
public:
    RandomDevice(HostDescriptor descriptor, std::string path, Random& random)
        : HostFile(std::move(descriptor), std::move(path)), random_(random) {}

    u64 read(std::span<u8> bytes) override;
    u64 read_at(u64, std::span<u8> bytes) override { return read(bytes); }
    u64 write(std::span<const u8> bytes) override { return bytes.size(); }

private:
    Random& random_;
};

}  // namespace pmusim::process
