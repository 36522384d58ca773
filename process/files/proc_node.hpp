#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "process/files/open_file.hpp"

namespace pmusim::process {

/// A file, a folder or a link in the guest's /proc or /sys. It may refer to a process, so it is good only
/// until simulated time passes.
struct ProcNode {
    using Children = std::map<std::string, ProcNode>;
    using Lookup = std::function<std::optional<ProcNode>(const std::string& name)>;
    using Content = std::function<std::string(Nanoseconds now)>;

    static ProcNode file(Content content) { return {.type = S_IFREG, .content = std::move(content)}; }
    static ProcNode text(const std::string& content);
    static ProcNode folder(std::function<Children()> children, Lookup lookup = {}) {
        return {.type = S_IFDIR, .children = std::move(children), .lookup = std::move(lookup)};
    }
    /// Holds files of fixed content, by their paths from it.
    static ProcNode folder_of(const std::map<std::string, std::string>& files);
    static ProcNode link(std::string target) { return {.type = S_IFLNK, .target = std::move(target)}; }
    static std::optional<ProcNode> child_of(const Children& children, const std::string& name);

    /// What is at a path from here, which has no links and no dots.
    std::optional<ProcNode> find(const std::filesystem::path& path) const;
    struct stat status(const std::string& path) const;
    /// For reading. It keeps what it has now.
    std::shared_ptr<OpenFile> open(const std::string& path, Nanoseconds now) const;

    mode_t type = S_IFREG;
    Content content;
    std::function<Children()> children;
    /// A folder that can be large has this, which finds one child without making the others.
    Lookup lookup;
    std::string target;
    /// What a link in /proc/PID/fd stands for.
    std::shared_ptr<OpenFile> open_file;
};

/// The process, thread or descriptor that a name in /proc stands for, if it is a plain decimal number.
std::optional<int> number_in_name(const std::string& name);

/// Whether a tidy, absolute path is /proc, /sys or below one of them.
bool is_system_path(const std::filesystem::path& path);

}  // namespace pmusim::process
