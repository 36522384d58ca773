#include "process/files/open_file.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "host/host_use.hpp"
#include "process/common/system_call_error.hpp"
#include "process/files/file_dates.hpp"

namespace pmusim::process {

u64 OpenFile::peek(std::span<u8> /*bytes*/) {
    throw SystemCallError(EINVAL);
}

void OpenFile::wake_waiters(int events) {
    waiters_.wake_all();
    if ((events & ~POLLOUT) != 0) {
        readers_.wake_all();
    }
    if ((events & ~POLLIN) != 0) {
        writers_.wake_all();
    }
}

void OpenFile::signal_owner(int code) const {
    if (owner.notify) {
        owner.notify(code);
    }
}

void OpenFile::announce(int code) {
    const int others = code == POLL_OUT ? POLLOUT : any_poll_event;
    wake_waiters(code == POLL_IN ? POLLIN : others);
    signal_owner(code);
}

WaitQueue& OpenFile::waiters_for(int events) {
    const bool reads = (events & (poll_readable | POLLPRI | POLLRDHUP)) != 0;
    const bool writes = (events & (poll_writable | POLLWRBAND)) != 0;
    if (reads == writes) {
        return waiters_;
    }
    return reads ? readers_ : writers_;
}

struct stat status_of_own_file(mode_t mode, u64 inode) {
    struct stat status{};
    status.st_mode = mode;
    status.st_ino = inode;
    status.st_nlink = 1;
    status.st_uid = geteuid();
    status.st_gid = getegid();
    return status;
}

std::vector<DirectoryEntry> list_folder(int folder, const std::string& path) {
    DIR* listing = fdopendir(host_result(openat(folder, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    require(listing != nullptr, errno);
    std::vector<DirectoryEntry> entries;
    while (const dirent* entry = readdir(listing)) {
        entries.push_back({entry->d_name, entry->d_ino, entry->d_type});
    }
    closedir(listing);
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
}

bool is_memory_device(const struct stat& status, u64 minors) {
    constexpr unsigned memory_major = 1;
    return S_ISCHR(status.st_mode) && major(status.st_rdev) == memory_major && minor(status.st_rdev) < 64 &&
           test_bit(minors, minor(status.st_rdev));
}

bool moves_content(int fallocate_mode) {
    return (fallocate_mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE)) != 0;
}

Extent extent_changed_by_fallocate(int mode, Extent extent) {
    if (moves_content(mode)) {
        return {extent.start};
    }
    return (mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE)) != 0 ? extent : Extent{0, 0};
}

std::vector<DirectoryEntry> HostFile::list_entries() const {
    return list_folder(descriptor(), ".");
}

u64 HostFile::read(std::span<u8> bytes) {
    return host_result(::read(descriptor(), bytes.data(), bytes.size()));
}

u64 HostFile::peek(std::span<u8> bytes) {
    return read_at(host_result(lseek(descriptor(), 0, SEEK_CUR)), bytes);
}

u64 HostFile::read_at(u64 offset, std::span<u8> bytes) {
    return host_result(load(offset, bytes));
}

u64 HostFile::write(std::span<const u8> bytes) {
    prepare_write(bytes.size());
    const u64 length = host_result(::write(descriptor(), bytes.data(), bytes.size()));
    if (length != 0) {
        FileDates::of_this_process().note_content_changed(descriptor());
    }
    return length;
}

u64 HostFile::write_at(u64 offset, std::span<const u8> bytes) const {
    prepare_write(bytes.size());
    return host_result(store(offset, bytes));
}

ssize_t HostFile::load(u64 offset, std::span<u8> bytes) const {
    return pread(descriptor(), bytes.data(), bytes.size(), offset);
}

ssize_t HostFile::store(u64 offset, std::span<const u8> bytes) const {
    const ssize_t length = pwrite(descriptor(), bytes.data(), bytes.size(), offset);
    if (length > 0) {
        FileDates::of_this_process().note_content_changed(descriptor());
    }
    return length;
}

void HostFile::truncate(u64 length) {
    host_result(ftruncate(descriptor(), length));
    FileDates::of_this_process().note_content_changed(descriptor());
}

void HostFile::allocate(int mode, Extent extent) {
    host_result(fallocate(descriptor(), mode, extent.start, extent.size()));
    FileDates::of_this_process().note_content_changed(descriptor());
}

void HostFile::count_write(u64 length) const {
    // A write to a pipe or a device takes no disk space.
    if (struct stat status{}; fstat(descriptor(), &status) == 0 && S_ISREG(status.st_mode)) {
        HostUse::of_this_process().count_written(length);
    }
}

void HostFile::prepare_write(u64 length) const {
    count_write(length);
    HostUse::of_this_process().check_files();
}

int HostFile::readiness() const {
    return poll_readable | poll_writable;
}

struct stat HostFile::status() const {
    struct stat status{};
    host_result(fstat(descriptor(), &status));
    return status;
}

int HostFile::flags() const {
    return host_result(fcntl(descriptor(), F_GETFL));
}

void HostFile::set_flags(int flags) {
    host_result(fcntl(descriptor(), F_SETFL, flags));
}

std::optional<u64> HostFile::bytes_to_read() const {
    int count = 0;
    return ioctl(descriptor(), FIONREAD, &count) == 0 ? std::optional<u64>(count) : std::nullopt;
}

u64 HostFile::seek(i64 offset, int whence) {
    if (!S_ISDIR(status().st_mode)) {
        return host_result(lseek(descriptor(), offset, whence));
    }
    const i64 position = offset + (whence == SEEK_CUR ? static_cast<i64>(entry_position_) : 0);
    require((whence == SEEK_SET || whence == SEEK_CUR) && position >= 0, EINVAL);
    entry_position_ = position;
    if (position == 0) {
        entries_.reset();
    }
    return entry_position_;
}

std::span<const DirectoryEntry> HostFile::remaining_entries() {
    if (!entries_) {
        entries_ = list_entries();
    }
    return std::span(*entries_).subspan(std::min<u64>(entry_position_, entries_->size()));
}

MemoryFile::~MemoryFile() {
    HostUse::of_this_process().count_memory_file(counted_bytes_, 0);
}

void MemoryFile::count_write(u64 length) const {
    struct stat status{};
    fstat(descriptor(), &status);
    const u64 bytes = static_cast<u64>(status.st_blocks) * S_BLKSIZE + length;
    HostUse::of_this_process().count_memory_file(std::exchange(counted_bytes_, bytes), bytes);
}

void fill_randomly(std::span<u8> bytes, Random& random) {
    for (u8& byte : bytes) {
        byte = static_cast<u8>(random.next());
    }
}

u64 RandomDevice::read(std::span<u8> bytes) {
    fill_randomly(bytes, random_);
    return bytes.size();
}

}  // namespace pmusim::process
