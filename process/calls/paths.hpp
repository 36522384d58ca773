#pragma once

#include <string>

#include "process/files/host_changes.hpp"
#include "process/files/host_path.hpp"
#include "process/tasks/call.hpp"

// These functions resolve a guest's paths. They take no simulated time, so no other task can change the
// result before the caller uses it.
namespace pmusim::process {

/// A path that a system call was given, with what is needed to resolve it.
struct PathArgument {
    /// A relative path starts from this descriptor, which may be AT_FDCWD. An empty path names the
    /// descriptor's own file.
    int directory;
    std::string path;
    bool follow_last_link = true;
};

/// Gives pmusim's own process the guest's umask while the object lives.
class GuestUmask {
public:
    explicit GuestUmask(const Process& process) : own_(::umask(process.file_system->umask)) {}
    GuestUmask(const GuestUmask&) = delete;
    GuestUmask& operator=(const GuestUmask&) = delete;
    ~GuestUmask() { ::umask(own_); }

private:
    mode_t own_;
};

/// Reads a directory's descriptor from argument `index` and a path from the next. `flags` may have
/// AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
PathArgument path_argument(Call& call, unsigned index, int flags = 0);
/// Returns a PathArgument that names the file of the descriptor in argument `index`.
PathArgument descriptor_argument(const Call& call, unsigned index);
/// Replaces the arguments by AT_FDCWD and `rest`, so that a call such as open can use the handler of openat.
Call& with_at_fdcwd(Call& call, std::initializer_list<u64> rest);

/// Resolves a path, in the sysroot first and then on the host.
ResolvedPath locate(Call& call, const PathArgument& name);
/// Returns the host's path of a file that a call is to change or remove. Throws EPERM for the guest's /proc
/// and /sys, and EROFS for a file of the host that shows through a folder of the sysroot.
std::string path_to_change(Call& call, const PathArgument& name, Change change = Change::attributes);
/// Returns the path, still to be mapped through HostChanges, at which a call is to create or replace a file.
std::string place_for_new_file(Call& call, const ResolvedPath& place);
/// Returns the host's path for a directory entry that must not exist yet, or else throws EEXIST.
std::string path_to_create(Call& call, const PathArgument& name);
/// Makes a regular file, a named pipe or a socket's file, as mknod does. Returns the host's path of it.
std::string make_node(Call& call, const PathArgument& name, mode_t mode);
/// Returns the host's path of a file that a call only reads or examines.
std::string path_to_look_at(const ResolvedPath& place);
/// Returns the file of the descriptor in argument `index`, for a call that changes it. Throws `error` unless
/// it is a host file outside the guest's /proc and /sys.
HostFile& file_to_change(Call& call, unsigned index, int error);

/// Returns a path by which the host reaches an open file, even an unlinked one. The path is empty if the file
/// is not the host's.
std::string host_path_of(const OpenFile& file);

}  // namespace pmusim::process
