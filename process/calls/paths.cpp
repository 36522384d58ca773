#include "process/calls/paths.hpp"

#include <algorithm>
#include <climits>
#include <filesystem>

#include <fcntl.h>

#include "base/log.hpp"
#include "host/file_snapshots.hpp"
#include "host/host_use.hpp"
#include "process/calls/descriptors.hpp"
#include "process/files/file_dates.hpp"
#include "process/procfs/system_tree.hpp"
#include "process/tasks/sysroot.hpp"

namespace pmusim::process {
namespace {

std::string directory_path(Call& call, int descriptor) {
    if (descriptor == AT_FDCWD) {
        return call.process().file_system->working_folder;
    }
    const auto* directory = dynamic_cast<const HostFile*>(call.process().files.at(descriptor).file.get());
    require(directory != nullptr && S_ISDIR(directory->status().st_mode), ENOTDIR);
    return directory->path();
}

std::string sysroot_of(const Call& call) {
    return process::sysroot_of(*call.process().program, call.globals.settings.sysroot);
}

void claim_if_in_sysroot(const Call& call, const std::string& entry) {
    if (const std::string sysroot = sysroot_of(call); !sysroot.empty() && is_within(entry, sysroot)) {
        HostChanges::of_this_process().claim(normalized(entry));
    }
}

bool exists(const std::string& path) {
    return FileDates::id_at(HostChanges::of_this_process().path_for_lookup(path)).has_value();
}

/// Gives the sysroot a folder that so far only the host has, as overlayfs would.
void make_folders(const std::filesystem::path& folder) {
    constexpr mode_t mode = 0755;
    if (!exists(folder)) {
        make_folders(folder.parent_path());
        const std::string path = HostChanges::of_this_process().path_for_change(folder, Change::entry);
        host_result(::mkdir(path.c_str(), mode));
        FileDates::of_this_process().note_created(path);
    }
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

ResolvedPath locate(Call& call, const PathArgument& name) {
    if (name.path.empty()) {
        return {.file = call.process().files.at(name.directory).file};
    }
    std::string path = name.path;
    if (!path.starts_with('/')) {
        const std::string directory = directory_path(call, name.directory);
        require(!directory.empty(), ENOENT);
        path = directory + "/" + path;
    }
    return resolve_path(system_tree(call.globals, call.task), sysroot_of(call), path, name.follow_last_link);
}

std::string host_path_of(const OpenFile& file) {
    const auto* host = dynamic_cast<const HostFile*>(&file);
    return host == nullptr || is_system_path(host->path()) ? "" : host->host_path();
}

std::string path_to_change(Call& call, const PathArgument& name, Change change) {
    const ResolvedPath place = locate(call, name);
    const std::string path = place.file ? host_path_of(*place.file) : place.path;
    require(!place.node && !path.empty(), EPERM);
    if (!place.path_in_sysroot.empty()) {
        throw SystemCallError(exists(path) ? EROFS : ENOENT);
    }
    if (change != Change::attributes && exists(path)) {
        claim_if_in_sysroot(call, path);
    }
    FileSnapshots::of_this_process().release_input(path);
    return HostChanges::of_this_process().path_for_change(path, change);
}

std::string place_for_new_file(Call& call, const ResolvedPath& place) {
    require(!place.node && !place.file, EPERM);
    std::string path = place.path;
    if (!place.path_in_sysroot.empty()) {
        path = place.path_in_sysroot;
        make_folders(normalized(path).parent_path());
    }
    claim_if_in_sysroot(call, path);
    FileSnapshots::of_this_process().release_input(path);
    return path;
}

std::string path_to_create(Call& call, const PathArgument& name) {
    const ResolvedPath place = locate(call, name);
    // A request for an entry that exists changes nothing, and must not be recorded as a change.
    require(!place.node && !place.file && !exists(place.path), EEXIST);
    // Even an empty file or folder takes disk space.
    HostUse::of_this_process().count_written(page_size);
    return HostChanges::of_this_process().path_for_change(place_for_new_file(call, place), Change::entry);
}

std::string make_node(Call& call, const PathArgument& name, mode_t mode) {
    // A device node would give the guest access to the host's hardware.
    require(!S_ISCHR(mode) && !S_ISBLK(mode), EPERM);
    std::string path = path_to_create(call, name);
    const GuestUmask mask(call.process());
    host_result(::mknod(path.c_str(), mode, 0));
    FileDates::of_this_process().note_created(path);
    return path;
}

std::string path_to_look_at(const ResolvedPath& place) {
    return HostChanges::of_this_process().path_for_lookup(place.path);
}

HostFile& file_to_change(Call& call, unsigned index, int error) {
    HostFile& file = host_file_argument(call, index, error);
    require(!is_system_path(file.path()), error);
    return file;
}

}  // namespace pmusim::process
