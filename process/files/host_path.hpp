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
};

/// Returns the path without "." and ".." components and without a trailing slash.
inline std::filesystem::path normalized(const std::filesystem::path& path) {
    return (path / "").lexically_normal().parent_path();
}

/// Resolves an absolute path as the host would, but through `system` in place of the host's /proc and /sys,
/// which describe the simulator and the host instead of the guest and its board. Throws a SystemCallError.
ResolvedPath resolve_path(const ProcNode& system, const std::string& path, bool follow_last_link);

/// Resolves `path` with `root` as the root directory, also for symbolic links. Returns the host path, or
/// nothing if no file is there.
std::optional<std::string> resolve_in_root(const std::string& root, const std::string& path,
                                           bool follow_last_link);

}  // namespace pmusim::process
