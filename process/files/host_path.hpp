#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "process/files/proc_node.hpp"

namespace pmusim::process {

/// Where a guest's path leads.
struct Place {
    /// Absolute, with no symbolic link before its last part. It is the host's, unless one of these is set.
    /// A call that uses it asks HostChanges where it is.
    std::string path;
    /// What the guest has at that path in its own /proc or /sys.
    std::optional<ProcNode> node;
    /// The guest's open file that /dev/stdout, /proc/self/fd/N and the like lead to.
    std::shared_ptr<OpenFile> file;
};

/// With no dots, and no slash at its end.
inline std::filesystem::path tidied(const std::filesystem::path& path) {
    return (path / "").lexically_normal().parent_path();
}

/// Walks an absolute path as the host would, but through `system` in place of the host's /proc and /sys,
/// which tell of the simulator and the host instead of the guest and its board. Throws a SystemCallError.
Place resolve_path(const ProcNode& system, const std::string& path, bool follow_last_link);

/// The host's path of what is at `path` if `root` is taken for the root, also by symbolic links. Empty if
/// nothing is.
std::optional<std::string> find_below(const std::string& root, const std::string& path,
                                      bool follow_last_link);

}  // namespace pmusim::process
