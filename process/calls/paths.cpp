#include "process/calls/paths.hpp"

#include <algorithm>
#include <climits>

#include <fcntl.h>

#include "base/log.hpp"
#include "host/file_snapshots.hpp"
#include "process/calls/descriptors.hpp"
#include "process/procfs/system_tree.hpp"
#include "process/tasks/sysroot.hpp"

namespace pmusim::process {
namespace {

std::string directory_path(Call& call, int descriptor) {
    if (descriptor == AT_FDCWD) {
        return call.process().working_folder;
    }
    const auto* directory = dynamic_cast<const HostFile*>(call.process().files.at(descriptor).file.get());
    require(directory != nullptr && S_ISDIR(directory->status().st_mode), ENOTDIR);
    return directory->path();
}

/// A sysroot copied from a whole system has /proc, /sys and /dev too, but their contents are missing or
/// useless.
bool may_be_in_sysroot(const std::string& path) {
    return path.starts_with('/') && path != "/" && !is_system_path(path) && !path.starts_with("/dev/");
}

}  // namespace

PathArgument path_argument(Call& call, unsigned index, int flags) {
    const std::string path = call.memory.read_string(call[index + 1], PATH_MAX);
    PMUSIM_LOG_ON(call.cpu.processor(), syscall, trace, "task {}: the path is '{}'", call.task.id.tid, path);
    if (path.empty() && (flags & AT_EMPTY_PATH) != 0) {
        return call.integer(index) == AT_FDCWD ? PathArgument{AT_FDCWD, "."}
                                               : descriptor_argument(call, index);
    }
    require(!path.empty(), ENOENT);
    return {call.integer(index), path, (flags & AT_SYMLINK_NOFOLLOW) == 0};
}

PathArgument descriptor_argument(const Call& call, unsigned index) {
    return {call.integer(index), ""};
}

Call& with_at_fdcwd(Call& call, std::initializer_list<u64> rest) {
    call.arguments[0] = static_cast<u64>(AT_FDCWD);
    std::ranges::copy(rest, call.arguments.begin() + 1);
    return call;
}

ResolvedPath locate_on_host(Call& call, const PathArgument& name) {
    if (name.path.empty()) {
        return {.file = call.process().files.at(name.directory).file};
    }
    std::string path = name.path;
    if (!path.starts_with('/')) {
        const std::string directory = directory_path(call, name.directory);
        require(!directory.empty(), ENOENT);
        path = directory + "/" + path;
    }
    return resolve_path(system_tree(call.globals, call.task), path, name.follow_last_link);
}

ResolvedPath locate(Call& call, const PathArgument& name) {
    const std::string sysroot = sysroot_of(*call.process().program, call.globals.settings.sysroot);
    if (!sysroot.empty() && may_be_in_sysroot(name.path)) {
        if (const std::optional<std::string> found =
                resolve_in_root(sysroot, name.path, name.follow_last_link)) {
            return {*found};
        }
        // The host's copies of these files would send the guest's dynamic linker to the host's libraries.
        require(name.path != "/etc/ld.so.cache" && name.path != "/etc/ld.so.preload", ENOENT);
    }
    return locate_on_host(call, name);
}

std::string host_path_of(const OpenFile& file) {
    const auto* host = dynamic_cast<const HostFile*>(&file);
    return host == nullptr || is_system_path(host->path()) ? "" : host->host_path();
}

std::string path_to_change(Call& call, const PathArgument& name, Change change) {
    const ResolvedPath place = locate_on_host(call, name);
    const std::string path = place.file ? host_path_of(*place.file) : place.path;
    require(!place.node && !path.empty(), EPERM);
    FileSnapshots::of_this_process().release_input(path);
    return HostChanges::of_this_process().path_for_change(path, change);
}

std::string path_to_look_at(const ResolvedPath& place) {
    return HostChanges::of_this_process().path_for_lookup(place.path);
}

HostFile& file_to_change(Call& call, unsigned index, int error) {
    HostFile& file = host_file_argument(call, index, error);
    require(!is_system_path(file.path()), error);
    return file;
}

std::string program_path_at(Call& call, int directory, const std::string& path) {
    require(!path.empty(), ENOENT);
    const ResolvedPath place = locate(call, {directory, path});
    // An open file is named by its path, because the host's descriptor number must not show in the guest.
    const auto* file = dynamic_cast<const HostFile*>(place.file.get());
    std::string found = file != nullptr ? file->path() : place.path;
    require(!found.empty() && !is_system_path(found), EACCES);
    return HostChanges::of_this_process().path_for_exec(found);
}

}  // namespace pmusim::process
