#pragma once

#include <string>

#include "process/files/host_changes.hpp"
#include "process/files/host_path.hpp"
#include "process/tasks/call.hpp"

// How calls find what a guest names. None of this takes time, so no other task can change what was found
// before it is used.
namespace pmusim::process {

/// A path as a call gives it.
struct PathArgument {
    /// The descriptor that a relative path starts from, or AT_FDCWD.
    int folder;
    std::string path;
    bool follow_last_link = true;
};

/// The folder in argument `index` and the path in the next. `flags` may have AT_SYMLINK_NOFOLLOW and
/// AT_EMPTY_PATH.
PathArgument path_argument(Call& call, unsigned index, int flags = 0);
/// One that stands for a descriptor's own file.
PathArgument descriptor_argument(const Call& call, unsigned index);
/// Gives a call whose first argument is a path the arguments of its ...at form.
Call& from_working_folder(Call& call, std::initializer_list<u64> rest);

/// Looks in the sysroot first.
Place locate(Call& call, const PathArgument& name);
/// Leaves the sysroot out.
Place locate_on_host(Call& call, const PathArgument& name);
/// The host's path of something that a call is to create, change or remove. The guest's /proc and /sys
/// refuse.
std::string path_to_change(Call& call, const PathArgument& name, Change change = Change::attributes);
/// The host's path of a place that a call only looks at.
std::string path_to_look_at(const Place& place);
/// The same for the descriptor in an argument. Throws `error` if it is not one of the host's.
HostFile& file_to_change(Call& call, unsigned index, int error);

/// The host's path of the program that a guest names.
std::string program_path_at(Call& call, int folder, const std::string& path);
/// By which the host reaches an open file, even if that has no name. Empty if it is not the host's.
std::string host_path_of(const OpenFile& file);

}  // namespace pmusim::process
