// This file has the calls that name a file by its path.

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "host/host_use.hpp"
#include "process/calls/arguments.hpp"
#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/leases.hpp"
#include "process/calls/paths.hpp"
#include "process/files/file_dates.hpp"
#include "process/files/host_stream.hpp"
#include "process/tasks/limit_checks.hpp"

namespace pmusim::process::calls {
namespace {

constexpr u64 at_fdcwd = static_cast<u64>(AT_FDCWD);

// These masks have a bit for each minor number of Linux's memory devices.
constexpr u64 host_memory_devices = bit(1) | bit(2) | bit(4);  // mem, kmem and port
constexpr u64 random_devices = bit(8) | bit(9);

FileDates& dates() {
    return FileDates::of_this_process();
}

void charge_lookup(Call& call) {
    call.cpu.run(Routine::file_io);
    call.cpu.run(Routine::path_lookup);
}

/// Spends the time of a lookup and reads the path. The time comes first, so that no other task can run
/// between resolving the path and using it.
PathArgument begin_lookup(Call& call, unsigned index, int flags = 0) {
    charge_lookup(call);
    return path_argument(call, index, flags);
}

std::string entry_to_change(Call& call, unsigned index, Change change = Change::entry) {
    return path_to_change(call, begin_lookup(call, index, AT_SYMLINK_NOFOLLOW), change);
}

struct stat status_of(const ResolvedPath& place) {
    if (place.file) {
        return place.file->status();
    }
    if (place.node) {
        return place.node->status(place.path);
    }
    struct stat status{};
    host_result(::lstat(path_to_look_at(place).c_str(), &status));
    return status;
}

struct stat status_at(Call& call, int flags) {
    require((flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE)) == 0,
            EINVAL);
    const PathArgument name = path_argument(call, 0, flags);
    if (!name.path.empty()) {
        charge_lookup(call);
    }
    return status_of(locate(call, name));
}

/// Continues the opening of a named pipe that the call has begun. Returns null if the call has to wait.
std::shared_ptr<OpenFile> finish_opening_pipe(Call& call) {
    const auto opening = std::static_pointer_cast<PipeOpening>(call.state);
    const auto is_finished = [&] {
        opening->check();
        return opening->is_finished();
    };
    if (call.globals.host_waits.wait_with_time_stopped(HostWaits::WaitLimit::while_alone, is_finished)) {
        return opening->file();
    }
    call.wait_on(opening->waiters);
    call.globals.host_waits.add(opening);
    return nullptr;
}

/// Opens the host's `path`. Returns null if the call has to wait. A folder goes by the guest's `folder_name`,
/// from which further paths are resolved. Any other file goes by the host's `name`, at which profilers find
/// its symbols.
std::shared_ptr<OpenFile> open_on_host(Call& call, const std::string& path, const std::string& name,
                                       const std::string& folder_name, int flags) {
    HostChanges& changes = HostChanges::of_this_process();
    const std::string place = changes.path_for_open(path, flags);
    struct stat status{};
    const bool exists =
        ::fstatat(AT_FDCWD, place.c_str(), &status, path == name ? AT_SYMLINK_NOFOLLOW : 0) == 0;
    require(!exists || !is_memory_device(status, host_memory_devices), EACCES);
    const bool creates = !exists && (flags & O_CREAT) != 0;
    if (creates) {
        // Even an empty file takes disk space.
        HostUse::of_this_process().count_written(page_size);
    }
    const bool must_be_new = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    if (exists && !must_be_new && must_wait_for_lease(call, status, flags)) {
        return nullptr;
    }
    const bool opens_stream = is_stream(status) && (flags & (O_PATH | O_DIRECTORY)) == 0 && !must_be_new;
    if (opens_stream && S_ISFIFO(status.st_mode)) {
        call.state = std::make_shared<PipeOpening>(call.globals.named_pipes, call.globals.host_waits, place,
                                                   name, flags);
        return finish_opening_pipe(call);
    }
    const GuestUmask mask(call.process());
    const int host_flags = (flags & ~O_ASYNC) | O_CLOEXEC | O_NOCTTY | (opens_stream ? O_NONBLOCK : 0);
    HostDescriptor descriptor(host_result(::open(place.c_str(), host_flags, static_cast<mode_t>(call[3]))));
    if (opens_stream) {
        return std::make_shared<HostStream>(std::move(descriptor), name, flags, call.globals.host_waits);
    }
    if (is_memory_device(status, random_devices)) {
        return std::make_shared<RandomDevice>(std::move(descriptor), name, call.globals.random);
    }
    const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_nameless) {
        dates().note_created(descriptor.number());
    } else if (creates) {
        dates().note_created(place);
    }
    std::shared_ptr<HostFile> file =
        changes.open_file(std::move(descriptor), path, S_ISDIR(status.st_mode) ? folder_name : name, flags);
    if ((flags & (O_TRUNC | O_PATH)) == O_TRUNC) {
        dates().note_content_changed(file->descriptor());
        call.globals.mapped_files.reload(*file, 0);
    }
    return file;
}

/// Opens a file that is already open, through a link such as /proc/self/fd/N. A regular file gets a position
/// of its own. A stream is shared, so that what goes to /dev/stdout follows what went there before.
std::shared_ptr<OpenFile> reopen(Call& call, const std::shared_ptr<OpenFile>& file, int flags) {
    const auto* host = dynamic_cast<const HostFile*>(file.get());
    const std::string path = host_path_of(*file);
    const bool is_shared = path.empty() || host->path().empty() || !S_ISREG(file->status().st_mode);
    return is_shared ? file : open_on_host(call, path, host->path(), "", flags);
}

/// Returns the host's path to open. A file of the host that shows through a folder of the sysroot can only be
/// read, or be replaced by a new file in the sysroot.
std::string place_to_open(Call& call, const ResolvedPath& place, int flags) {
    if (place.path_in_sysroot.empty() || (flags & O_PATH) != 0) {
        return place.path;
    }
    struct stat status{};
    if (::lstat(path_to_look_at(place).c_str(), &status) != 0) {
        return (flags & O_CREAT) != 0 ? place_for_new_file(call, place) : place.path;
    }
    if (S_ISREG(status.st_mode) && (flags & (O_CREAT | O_EXCL | O_TRUNC)) == (O_CREAT | O_TRUNC)) {
        return place_for_new_file(call, place);
    }
    require((flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL), EEXIST);
    require((flags & (O_ACCMODE | O_TRUNC)) == O_RDONLY, EROFS);
    return place.path;
}

std::shared_ptr<OpenFile> open_place(Call& call, const PathArgument& name, int flags) {
    ResolvedPath place = locate(call, name);
    Nanoseconds now = 0;
    if (place.node) {
        now = call.cpu.clock();
        // Reading the clock may have let other tasks run, so the path is resolved again.
        place = locate(call, name);
    }
    if (place.node) {
        require((flags & O_ACCMODE) == O_RDONLY || place.node->store, EACCES);
        require((flags & O_DIRECTORY) == 0 || place.node->type == S_IFDIR, ENOTDIR);
        return place.node->open(place.path, now, flags & O_ACCMODE);
    }
    if (place.file) {
        return reopen(call, place.file, flags);
    }
    const std::string path = place_to_open(call, place, flags);
    return open_on_host(call, path, path, place.name, flags);
}

Result change_directory(Call& call, const PathArgument& name) {
    const ResolvedPath place = locate(call, name);
    require(S_ISDIR(status_of(place).st_mode), ENOTDIR);
    if (!place.node) {
        host_result(::access(path_to_look_at(place).c_str(), X_OK));
    }
    call.process().file_system->working_folder = place.name;
    return 0;
}

Result check_access(Call& call, int flags) {
    const ResolvedPath place = locate(call, begin_lookup(call, 0, flags));
    const int wanted = call.integer(2);
    if (place.node) {
        require(((wanted & W_OK) == 0 || place.node->store) &&
                    ((wanted & X_OK) == 0 || place.node->type != S_IFREG),
                EACCES);
    }
    if (!place.node && !place.file) {
        host_result(::faccessat(AT_FDCWD, path_to_look_at(place).c_str(), wanted, flags));
    }
    require((wanted & W_OK) == 0 || place.path_in_sysroot.empty(), EROFS);
    return 0;
}

Result rename_with(Call& call, unsigned flags) {
    require(flags == RENAME_EXCHANGE || (flags & ~(RENAME_NOREPLACE | RENAME_WHITEOUT)) == 0, EINVAL);
    const std::string from = entry_to_change(call, 0, Change::tree);
    const PathArgument new_name = path_argument(call, 2, AT_SYMLINK_NOFOLLOW);
    const ResolvedPath target = locate(call, new_name);
    const std::optional<FileId> moved = FileDates::id_at(from);
    require(moved.has_value(), errno);
    require(flags != RENAME_NOREPLACE || target.path_in_sysroot.empty() ||
                !FileDates::id_at(path_to_look_at(target)),
            EEXIST);
    const std::string to =
        (flags & RENAME_EXCHANGE) != 0
            ? path_to_change(call, new_name, Change::tree)
            : HostChanges::of_this_process().path_for_change(place_for_new_file(call, target), Change::entry);
    const std::optional<FileId> unlinked = FileDates::id_at(to);
    host_result(::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags));
    dates().note_attributes_changed(moved);
    dates().note_attributes_changed(unlinked);
    dates().note_entry_changed(from);
    dates().note_entry_changed(to);
    return 0;
}

std::shared_ptr<OpenFile> begin_opening(Call& call, int flags) {
    const bool must_be_new = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    const PathArgument name =
        begin_lookup(call, 0, (flags & O_NOFOLLOW) != 0 || must_be_new ? AT_SYMLINK_NOFOLLOW : 0);
    require(call.process().files.room() != 0, EMFILE);
    return open_place(call, name, flags);
}

Result openat(Call& call) {
    const int flags = call.conventions().open_flags.to_host(call[2]);
    const std::shared_ptr<OpenFile> file =
        call.state ? finish_opening_pipe(call) : begin_opening(call, flags);
    if (!file) {
        return call.block(OnSignal::restart_if_asked);
    }
    return call.process().files.add({file, (flags & O_CLOEXEC) != 0});
}

Result fstatat(Call& call) {
    store_file_status(call, status_at(call, call.integer(3)), call[2]);
    return 0;
}

Result statx(Call& call) {
    constexpr u64 statx_size = 256;
    require((call[3] & STATX__RESERVED) == 0 && (call.integer(2) & AT_STATX_SYNC_TYPE) != AT_STATX_SYNC_TYPE,
            EINVAL);
    const struct stat status = as_guest_sees(status_at(call, call.integer(2)));
    StructWriter writer = call.writer();
    writer.integer(sizeof(u32), STATX_BASIC_STATS).integer(sizeof(u32), status.st_blksize);
    writer.integer(sizeof(u64), 0);  // stx_attributes
    writer.integer(sizeof(u32), status.st_nlink).integer(sizeof(u32), status.st_uid);
    writer.integer(sizeof(u32), status.st_gid).integer(sizeof(u16), status.st_mode);
    writer.integer(sizeof(u64), status.st_ino).integer(sizeof(u64), status.st_size);
    writer.integer(sizeof(u64), status.st_blocks).integer(sizeof(u64), 0);  // stx_attributes_mask
    const timespec unknown_birth{};
    for (const timespec& time : {status.st_atim, unknown_birth, status.st_ctim, status.st_mtim}) {
        writer.integer(sizeof(i64), time.tv_sec).integer(sizeof(u32), time.tv_nsec).integer(sizeof(u32), 0);
    }
    for (const dev_t device : {status.st_rdev, status.st_dev}) {
        writer.integer(sizeof(u32), major(device)).integer(sizeof(u32), minor(device));
    }
    writer.pad_to(statx_size).store(call[4]);
    return 0;
}

Result faccessat(Call& call) {
    return check_access(call, 0);
}

Result faccessat2(Call& call) {
    return check_access(call, call.integer(3));
}

Result readlinkat(Call& call) {
    require(call.integer(3) > 0, EINVAL);
    ResolvedPath place = locate(call, begin_lookup(call, 0, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH));
    require(S_ISLNK(status_of(place).st_mode), place.file ? ENOENT : EINVAL);
    if (place.file) {
        // Only O_PATH can open a link itself.
        place.path = host_file_argument(call, 0, ENOENT).path();
    }
    std::error_code error;
    const std::string target = place.node
                                   ? place.node->target
                                   : std::filesystem::read_symlink(path_to_look_at(place), error).string();
    require(!error, error.value());
    const u64 length = std::min<u64>(target.size(), call.integer(3));
    call.writer().text(target).pad_to(length).store(call[2]);
    return length;
}

Result mkdirat(Call& call) {
    const std::string path = path_to_create(call, begin_lookup(call, 0, AT_SYMLINK_NOFOLLOW));
    const GuestUmask mask(call.process());
    host_result(::mkdir(path.c_str(), call[2]));
    dates().note_created(path);
    return 0;
}

Result mknodat(Call& call) {
    make_node(call, begin_lookup(call, 0, AT_SYMLINK_NOFOLLOW), call[2]);
    return 0;
}

Result unlinkat(Call& call) {
    const std::string path = entry_to_change(call, 0);
    const std::optional<FileId> unlinked = FileDates::id_at(path);
    host_result(::unlinkat(AT_FDCWD, path.c_str(), call.integer(2)));
    dates().note_attributes_changed(unlinked);
    dates().note_entry_changed(path);
    return 0;
}

Result renameat(Call& call) {
    return rename_with(call, 0);
}

Result renameat2(Call& call) {
    return rename_with(call, call.integer(4));
}

Result linkat(Call& call) {
    const int flags = call.integer(4);
    require((flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) == 0, EINVAL);
    const PathArgument name = begin_lookup(
        call, 0, (flags & AT_EMPTY_PATH) | ((flags & AT_SYMLINK_FOLLOW) != 0 ? 0 : AT_SYMLINK_NOFOLLOW));
    require(!locate(call, name).node, EXDEV);
    const std::string from = path_to_change(call, name);
    const std::optional<FileId> linked = FileDates::id_at(from);
    require(linked.has_value(), errno);
    const std::string to = path_to_create(call, path_argument(call, 2, AT_SYMLINK_NOFOLLOW));
    host_result(::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(),
                         is_by_descriptor(from) ? AT_SYMLINK_FOLLOW : 0));
    dates().note_attributes_changed(linked);
    dates().note_entry_changed(to);
    return 0;
}

Result symlinkat(Call& call) {
    const std::string target = call.memory.read_string(call[0], PATH_MAX);
    const std::string path = path_to_create(call, begin_lookup(call, 1, AT_SYMLINK_NOFOLLOW));
    host_result(::symlink(target.c_str(), path.c_str()));
    dates().note_created(path);
    return 0;
}

Result change_mode(Call& call, const PathArgument& name, mode_t mode) {
    const std::string path = path_to_change(call, name);
    host_result(::chmod(path.c_str(), mode));
    dates().note_attributes_changed(FileDates::id_at(path));
    return 0;
}

Result fchmodat(Call& call) {
    return change_mode(call, begin_lookup(call, 0), call[2]);
}

Result fchmod(Call& call) {
    require((file_to_change(call, 0, EPERM).flags() & O_PATH) == 0, EBADF);
    return change_mode(call, descriptor_argument(call, 0), call[1]);
}

Result truncate(Call& call) {
    const PathArgument name = begin_lookup(with_at_fdcwd(call, {call[0], call[1]}), 0);
    const std::string path = path_to_change(call, name);
    struct stat status{};
    host_result(::stat(path.c_str(), &status));
    require(S_ISREG(status.st_mode), S_ISDIR(status.st_mode) ? EISDIR : EINVAL);
    if (must_wait_for_lease(call, status, O_WRONLY)) {
        return call.block(OnSignal::restart_if_asked);
    }
    const std::shared_ptr<HostFile> file = HostChanges::of_this_process().open_file(
        HostDescriptor(host_result(::open(path.c_str(), O_WRONLY | O_CLOEXEC))), path, path, O_WRONLY);
    check_file_growth(call, file->status(), call[2]);
    file->truncate(call[2]);
    call.globals.mapped_files.reload(*file, call[2]);
    return 0;
}

Result chdir(Call& call) {
    return change_directory(call, begin_lookup(with_at_fdcwd(call, {call[0]}), 0));
}

Result fchdir(Call& call) {
    return change_directory(call, {call.integer(0), "."});
}

Result getcwd(Call& call) {
    const std::string& directory = call.process().file_system->working_folder;
    require(!directory.empty(), ENOENT);
    require(directory.size() < call[1], ERANGE);
    call.writer().text(directory).store(call[0]);
    return directory.size() + 1;
}

Result umask(Call& call) {
    return std::exchange(call.process().file_system->umask, call[0] & ACCESSPERMS);
}

Result open(Call& call) {
    return openat(with_at_fdcwd(call, {call[0], call[1], call[2]}));
}

Result creat(Call& call) {
    const u64 flags = call.conventions().open_flags.to_guest(O_CREAT | O_WRONLY | O_TRUNC);
    return openat(with_at_fdcwd(call, {call[0], flags, call[1]}));
}

Result stat(Call& call) {
    return fstatat(with_at_fdcwd(call, {call[0], call[1], 0}));
}

Result lstat(Call& call) {
    return fstatat(with_at_fdcwd(call, {call[0], call[1], AT_SYMLINK_NOFOLLOW}));
}

Result access(Call& call) {
    return faccessat(with_at_fdcwd(call, {call[0], call[1]}));
}

Result readlink(Call& call) {
    return readlinkat(with_at_fdcwd(call, {call[0], call[1], call[2]}));
}

Result mkdir(Call& call) {
    return mkdirat(with_at_fdcwd(call, {call[0], call[1]}));
}

Result mknod(Call& call) {
    return mknodat(with_at_fdcwd(call, {call[0], call[1]}));
}

Result rmdir(Call& call) {
    return unlinkat(with_at_fdcwd(call, {call[0], AT_REMOVEDIR}));
}

Result unlink(Call& call) {
    return unlinkat(with_at_fdcwd(call, {call[0], 0}));
}

Result rename(Call& call) {
    return renameat(with_at_fdcwd(call, {call[0], at_fdcwd, call[1]}));
}

Result link(Call& call) {
    return linkat(with_at_fdcwd(call, {call[0], at_fdcwd, call[1], 0}));
}

Result symlink(Call& call) {
    call.arguments = {call[0], at_fdcwd, call[1]};
    return symlinkat(call);
}

Result chmod(Call& call) {
    return fchmodat(with_at_fdcwd(call, {call[0], call[1]}));
}

Result truncate32(Call& call) {
    return truncate(with_signed_argument(call, 1));
}

Result truncate64(Call& call) {
    return truncate(with_wide_argument(call, 1));
}

constexpr auto rows = std::to_array<SystemCall>({
    {"access", access},         {"chdir", chdir},
    {"chmod", chmod},           {"creat", creat},
    {"faccessat", faccessat},   {"faccessat2", faccessat2},
    {"fchdir", fchdir},         {"fchmod", fchmod},
    {"fchmodat", fchmodat},     {"fstatat64", fstatat},
    {"getcwd", getcwd},         {"link", link},
    {"linkat", linkat},         {"lstat64", lstat},
    {"mkdir", mkdir},           {"mkdirat", mkdirat},
    {"mknod", mknod},           {"mknodat", mknodat},
    {"newfstatat", fstatat},    {"open", open},
    {"openat", openat},         {"readlink", readlink},
    {"readlinkat", readlinkat}, {"rename", rename},
    {"renameat", renameat},     {"renameat2", renameat2},
    {"rmdir", rmdir},           {"stat64", stat},
    {"statx", statx},           {"symlink", symlink},
    {"symlinkat", symlinkat},   {"truncate64", truncate64},
    {"umask", umask},           {"unlink", unlink},
    {"unlinkat", unlinkat},
});

constexpr auto rows_32_bit = std::to_array<SystemCall>({
    {"truncate", truncate32},
});

constexpr auto rows_64_bit = std::to_array<SystemCall>({
    {"lstat", lstat},
    {"stat", stat},
    {"truncate", truncate},
});

}  // namespace

CallRows path_calls() {
    return {rows, rows_32_bit, rows_64_bit};
}

}  // namespace pmusim::process::calls
