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

/// Reads a directory's descriptor from argument `index` and a path from the next. `flags` may have
/// AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
PathArgument path_argument(Call& call, unsigned index, int flags = 0);
/// Returns a PathArgument that names the file of the descriptor in argument `index`.
PathArgument descriptor_argument(const Call& call, unsigned index);
/// Replaces the arguments by AT_FDCWD and `rest`, so that a call such as open can use the handler of openat.
Call& with_at_fdcwd(Call& call, std::initializer_list<u64> rest);

/// Resolves a path, in the sysroot first and then on the host.
ResolvedPath locate(Call& call, const PathArgument& name);
/// Resolves a path without looking in the sysroot.
ResolvedPath locate_on_host(Call& call, const PathArgument& name);
/// Returns the host's path of a file that a call is to create, change or remove. Throws EPERM for the guest's
/// /proc and /sys.
std::string path_to_change(Call& call, const PathArgument& name, Change change = Change::attributes);
/// Returns the host's path of a file that a call only reads or examines.
std::string path_to_look_at(const ResolvedPath& place);
/// Returns the file of the descriptor in argument `index`, for a call that changes it. Throws `error` unless
/// it is a host file outside the guest's /proc and /sys.
HostFile& file_to_change(Call& call, unsigned index, int error);

/// Returns the host's path of the program that a guest names.
std::string program_path_at(Call& call, int directory, const std::string& path);
/// Returns a path by which the host reaches an open file, even an unlinked one. The path is empty if the file
/// is not the host's.
std::string host_path_of(const OpenFile& file);

}  // namespace pmusim::process
