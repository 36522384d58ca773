#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "process/files/proc_node.hpp"

namespace pmusim::process {

/// Says where a guest's path leads.
struct ResolvedPath {
    /// The path is absolute, with no symbolic link before its last component. It names a host file unless
    /// `node` or `file` is set. A call must map it through HostChanges before using it.
    std::string path;
    /// This is set if the path leads into the guest's own /proc or /sys.
    std::optional<ProcNode> node;
    /// This is set if the path leads to one of the guest's open files, as /dev/stdout and /proc/self/fd/N do.
    std::shared_ptr<OpenFile> file;
    /// This is the guest's name for `path`, which differs from it in a sysroot.
    std::string name;
    /// This is set if the path leads to the host only because a folder of the sysroot lacks the name. The
    /// host's file must then not be changed, and a new file of that name goes to this path.
    std::string path_in_sysroot;
};

/// Returns the path without "." and ".." components and without a trailing slash.
inline std::filesystem::path normalized(const std::filesystem::path& path) {
    return (path / "").lexically_normal().parent_path();
}

/// Returns whether a path on the host is pmusim's own link to a file that it has open.
inline bool is_by_descriptor(const std::string& path) {
    return path.starts_with("/proc/self/fd/");
}

/// Resolves an absolute path, each part of it in the sysroot first and then on the host. `sysroot` may be
/// empty. `system` takes the place of the host's /proc and /sys, which describe the simulator and the host
/// instead of the guest and its board. Throws a SystemCallError.
///
/// All calls resolve their paths in this one way, so a name means the same file to those that read it and to
/// those that change it.
ResolvedPath resolve_path(const ProcNode& system, const std::string& sysroot, const std::string& path,
                          bool follow_last_link);

/// Returns the host's path of the file to which a guest's absolute path leads, or nothing if no file is
/// there.
std::optional<std::string> find_file(const std::string& sysroot, const std::string& path);
/// Does the same, but returns nothing unless the file is the sysroot's.
std::optional<std::string> find_in_sysroot(const std::string& sysroot, const std::string& path);

/// Returns whether a normalized path is `folder` or is below it.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace pmusim::process
