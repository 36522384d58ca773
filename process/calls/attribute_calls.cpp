// This file has the calls that change a file's owner or times, and those that describe its file system.

#include <array>
#include <climits>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/paths.hpp"
#include "process/files/file_dates.hpp"

namespace pmusim::process::calls {
namespace {

/// Returns the descriptor in argument 0 as a path. Throws EBADF if it was opened with O_PATH, and so gives no
/// right to the file's attributes.
PathArgument opened_file_argument(Call& call) {
    require((file_argument(call, 0).flags() & O_PATH) == 0, EBADF);
    return descriptor_argument(call, 0);
}

/// Fails as on a file system without extended attributes.
Result refuse_extended_attributes(Call& call) {
    opened_file_argument(call);
    throw SystemCallError(EOPNOTSUPP);
}

Result change_owner(Call& call, const PathArgument& name, u64 user, u64 group) {
    call.cpu.run(Routine::file_io);
    const std::string path = path_to_change(call, name);
    // Resolving the path has already followed the guest's links, but the host's link to an open file must be
    // followed.
    host_result(
        ::fchownat(AT_FDCWD, path.c_str(), user, group, is_by_descriptor(path) ? 0 : AT_SYMLINK_NOFOLLOW));
    FileDates::of_this_process().note_attributes_changed(FileDates::id_at(path));
    return 0;
}

Result fchownat(Call& call) {
    require((call.integer(4) & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) == 0, EINVAL);
    return change_owner(call, path_argument(call, 0, call.integer(4)), call[2], call[3]);
}

Result chown(Call& call) {
    return fchownat(with_at_fdcwd(call, {call[0], call[1], call[2], 0}));
}

Result lchown(Call& call) {
    return fchownat(with_at_fdcwd(call, {call[0], call[1], call[2], AT_SYMLINK_NOFOLLOW}));
}

Result fchown(Call& call) {
    return change_owner(call, opened_file_argument(call), call[1], call[2]);
}

/// `unit` tells whether the guest gives the times as timespecs or as timevals.
Result change_times(Call& call, int flags, TimeUnit unit) {
    call.cpu.run(Routine::file_io);
    FileDates::Pair times = {{{0, UTIME_NOW}, {0, UTIME_NOW}}};
    if (call[2] != 0) {
        StructReader reader = call.reader(2);
        for (timespec& time : times) {
            time.tv_sec = reader.signed_integer(call.seconds_size());
            time.tv_nsec = static_cast<i32>(reader.integer(call.seconds_size())) * static_cast<i64>(unit);
        }
    }
    if (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT) {
        return 0;
    }
    require((flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) == 0, EINVAL);
    require(call[1] != 0 || call.integer(0) != AT_FDCWD, EFAULT);
    const PathArgument name = call[1] == 0 ? opened_file_argument(call) : path_argument(call, 0, flags);
    FileDates::of_this_process().set_dates(path_to_change(call, name), times);
    return 0;
}

Result utimensat(Call& call) {
    return change_times(call, call.integer(3), TimeUnit::nanosecond);
}

Result futimesat(Call& call) {
    return change_times(call, 0, TimeUnit::microsecond);
}

Result utimes(Call& call) {
    return futimesat(with_at_fdcwd(call, {call[0], call[1]}));
}

struct statfs file_system_of(const ResolvedPath& place) {
    struct statfs info{};
    const std::string path = place.file ? host_path_of(*place.file) : place.path;
    if (place.node || path.empty()) {
        info.f_type = path.starts_with("/sys") ? SYSFS_MAGIC : PROC_SUPER_MAGIC;
        info.f_bsize = info.f_frsize = page_size;
        info.f_namelen = NAME_MAX;
    } else {
        host_result(::statfs((place.file ? path : path_to_look_at(place)).c_str(), &info));
    }
    return info;
}

/// Stores a struct statfs. `count_size` is the size in bytes of its counts of blocks and files.
Result store_file_system(Call& call, const PathArgument& name, u64 address, unsigned count_size) {
    call.cpu.run(Routine::file_io);
    const struct statfs info = file_system_of(locate(call, name));
    require(count_size == sizeof(u64) || (info.f_blocks | info.f_files) <= low_mask(32), EOVERFLOW);
    const bool is_irix = call.conventions().irix_file_structures;
    StructWriter writer = call.writer();
    writer.word(info.f_type).word(info.f_bsize);
    if (is_irix) {
        writer.word(info.f_frsize);
    }
    using Counts = std::array<u64, 5>;
    for (const u64 count :
         is_irix ? Counts{info.f_blocks, info.f_bfree, info.f_files, info.f_ffree, info.f_bavail}
                 : Counts{info.f_blocks, info.f_bfree, info.f_bavail, info.f_files, info.f_ffree}) {
        writer.integer(count_size, count);
    }
    writer.integer(sizeof(i32), 0).integer(sizeof(i32), 0);  // f_fsid
    writer.word(info.f_namelen);
    if (!is_irix) {
        writer.word(info.f_frsize);
    }
    const u64 spare_words = is_irix ? 5 : 4;
    writer.word(info.f_flags).pad_to(writer.size() + spare_words * call.word_size()).store(address);
    return 0;
}

Result statfs(Call& call) {
    with_at_fdcwd(call, {call[0], call[1]});
    return store_file_system(call, path_argument(call, 0), call[2], call.word_size());
}

Result statfs64(Call& call) {
    with_at_fdcwd(call, {call[0], call[2]});
    return store_file_system(call, path_argument(call, 0), call[2], sizeof(u64));
}

Result fstatfs(Call& call) {
    return store_file_system(call, descriptor_argument(call, 0), call[1], call.word_size());
}

Result fstatfs64(Call& call) {
    return store_file_system(call, descriptor_argument(call, 0), call[2], sizeof(u64));
}

constexpr auto rows = std::to_array<SystemCall>({
    {"chown", chown},
    {"chown32", chown},
    {"fchown", fchown},
    {"fchown32", fchown},
    {"fchownat", fchownat},
    {"fgetxattr", refuse_extended_attributes},
    {"flistxattr", refuse_extended_attributes},
    {"fremovexattr", refuse_extended_attributes},
    {"fsetxattr", refuse_extended_attributes},
    {"fstatfs", fstatfs},
    {"fstatfs64", fstatfs64},
    {"futimesat", futimesat},
    {"lchown", lchown},
    {"lchown32", lchown},
    {"statfs", statfs},
    {"statfs64", statfs64},
    {"utimensat", utimensat},
    {"utimensat_time64", utimensat, TimeWidth::wide},
    {"utimes", utimes},
});

}  // namespace

CallRows attribute_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
