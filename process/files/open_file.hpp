#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <sys/stat.h>

#include "base/random.hpp"
#include "host/host_descriptor.hpp"
#include "process/common/range_set.hpp"
#include "process/common/wait_queue.hpp"

namespace pmusim {
class CpuServices;
}

namespace pmusim::process {

class LockOwner;
class SharedPages;

/// What a guest's descriptor refers to. Failures throw a SystemCallError; EAGAIN means that the call would
/// have to wait.
class OpenFile {
public:
    /// Who gets a signal when the file has O_ASYNC and something happens to it.
    struct Owner {
        /// F_OWNER_TID and its like.
        int kind = 0;
        u32 id = 0;
        /// 0 is SIGIO.
        int signal = 0;
        int descriptor = 0;
    };

    virtual ~OpenFile() = default;

    /// The part of a read that takes time.
    virtual void prepare_read(CpuServices& /*cpu*/) {}
    virtual u64 read(std::span<u8> bytes) = 0;
    virtual u64 write(std::span<const u8> bytes) = 0;
    /// Whether a read or a write that gives EAGAIN makes the task wait, unless O_NONBLOCK is set.
    virtual bool can_block() const { return true; }
    /// As poll reports it.
    virtual int readiness() const = 0;
    virtual struct stat status() const = 0;
    /// The access mode and the status flags, as F_GETFL gives them.
    virtual int flags() const = 0;
    virtual void set_flags(int flags) = 0;

    /// For FIONREAD. Empty if the file does not say.
    virtual std::optional<u64> bytes_to_read() const { return std::nullopt; }

    /// What a shared mapping of a file of the kernel's own shows. Null if there can be none.
    virtual std::shared_ptr<SharedPages> pages_to_map(u64 /*offset*/, u64 /*length*/, int /*protection*/) {
        return nullptr;
    }

    /// For whenever the file may have become ready. It takes no time.
    void wake_waiters() { waiters_.wake_all(); }
    virtual void add_waiter(const Waker::weak_type& waker) { waiters_.add(waker); }

    Owner owner;

protected:
    WaitQueue waiters_;
};

struct DirectoryEntry {
    std::string name;
    u64 inode = 0;
    u8 type = 0;
};

/// In the order of their names. `path` starts from the descriptor `folder`, as for openat.
std::vector<DirectoryEntry> list_folder(int folder, const std::string& path);

/// Whether it is one of Linux's memory devices, such as /dev/null. `minors` has a bit for each that is meant.
bool is_memory_device(const struct stat& status, u64 minors);

/// Whether fallocate in this mode shifts the rest of the file.
bool moves_content(int fallocate_mode);
/// The part of a file whose content fallocate can change. It is empty if the mode only reserves space.
Extent extent_changed_by_fallocate(int mode, Extent extent);

/// A file of the host that is always ready. Simulated time stands still while the host waits for its disk.
class HostFile : public OpenFile {
public:
    /// `path` is absolute, or empty if it is not known.
    HostFile(HostDescriptor descriptor, std::string path)
        : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

    u64 read(std::span<u8> bytes) override;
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
    /// `mode` is that of fallocate.
    virtual void allocate(int mode, Extent extent);
    /// Counts towards the limits on the use of the host. It never throws.
    virtual void count_write(u64 length) const;
    /// Counts, and ends the run if that passes a limit.
    void prepare_write(u64 length) const;
    virtual u64 seek(i64 offset, int whence);

    /// The entries of a folder that are still to be read. They are in the order of their names, and
    /// positions count them, because the host's order and positions depend on its file system.
    std::span<const DirectoryEntry> remaining_entries();
    u64 entry_position() const { return entry_position_; }

    // The locks of F_OFD_SETLK and of flock. Each is null until it has been used.
    std::shared_ptr<LockOwner> record_locks;
    std::shared_ptr<LockOwner> whole_file_lock;

private:
    virtual std::vector<DirectoryEntry> list_entries() const;

    HostDescriptor descriptor_;
    std::string path_;
    std::optional<std::vector<DirectoryEntry>> entries_;
    u64 entry_position_ = 0;
};

/// A file of memfd_create's. It takes the host's memory instead of its disk, until it is closed.
class MemoryFile final : public HostFile {
public:
    using HostFile::HostFile;
    ~MemoryFile() override;

    void count_write(u64 length) const override;

private:
    mutable u64 counted_bytes_ = 0;
};

void fill_randomly(std::span<u8> bytes, Random& random);

/// /dev/random and /dev/urandom.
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
