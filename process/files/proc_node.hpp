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

/// A ProcNode is a file, a folder or a link in the guest's /proc or /sys. It may refer to a process, so it is
/// valid only until simulated time passes.
struct ProcNode {
    using Children = std::map<std::string, ProcNode>;
    using Lookup = std::function<std::optional<ProcNode>(const std::string& name)>;
    using Content = std::function<std::string(Nanoseconds now)>;

    static ProcNode file(Content content) { return {.type = S_IFREG, .content = std::move(content)}; }
    static ProcNode text(const std::string& content);
    static ProcNode folder(std::function<Children()> children, Lookup lookup = {}) {
        return {.type = S_IFDIR, .children = std::move(children), .lookup = std::move(lookup)};
    }
    /// Makes a folder of files with fixed content. The keys are their paths relative to the folder.
    static ProcNode folder_of(const std::map<std::string, std::string>& files);
    static ProcNode link(std::string target) { return {.type = S_IFLNK, .target = std::move(target)}; }
    static std::optional<ProcNode> child_of(const Children& children, const std::string& name);

    /// Returns the node at a path from this one. The path must have no links and no "." or "..".
    std::optional<ProcNode> find(const std::filesystem::path& path) const;
    struct stat status(const std::string& path) const;
    /// The open file keeps the content that the node has now. `mode` is O_RDONLY unless the node has `store`.
    std::shared_ptr<OpenFile> open(const std::string& path, Nanoseconds now, int mode = 0) const;

    mode_t type = S_IFREG;
    Content content;
    // An open file keeps the next two functions, so they must outlast the process that they describe.
    /// A file too large to copy has this in place of `content`. It returns how many bytes it has filled.
    std::function<u64(u64 offset, std::span<u8> bytes)> read_at;
    /// A writable file is given the text of each write.
    std::function<void(const std::string& text)> store;
    std::function<Children()> children;
    /// A folder that can be large has this function, which finds one child without making the others.
    Lookup lookup;
    std::string target;
    /// A link in /proc/PID/fd stands for this open file.
    std::shared_ptr<OpenFile> open_file;
};

/// Parses a name in /proc as a pid, tid or descriptor. Returns nothing unless it is a plain decimal number.
std::optional<int> number_in_name(const std::string& name);

/// Returns whether a normalized, absolute path is /proc, /sys or below one of them.
bool is_system_path(const std::filesystem::path& path);

}  // namespace pmusim::process
