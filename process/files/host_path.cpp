#include "process/files/host_path.hpp"

#include <deque>
#include <filesystem>

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "process/common/system_call_error.hpp"
#include "process/files/host_changes.hpp"

namespace pmusim::process {
namespace {

namespace fs = std::filesystem;

constexpr unsigned max_symlinks = 40;

using Parts = std::deque<std::string>;

void prepend_parts(Parts& parts, const fs::path& path) {
    Parts added;
    for (const fs::path& part : path.relative_path()) {
        if (!part.empty()) {
            added.push_back(part);
        }
    }
    parts.insert(parts.begin(), added.begin(), added.end());
}

bool describes_host(const fs::path& path) {
    struct statfs system{};
    return statfs(path.c_str(), &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

fs::path on_host(const fs::path& path) {
    return HostChanges::of_this_process().path_for_lookup(path);
}

class PathWalk {
public:
    PathWalk(fs::path root, const ProcNode& system, const std::string& path, bool follow_last_link)
        : root_(std::move(root)), system_(system), place_(root_) {
        prepend_parts(parts_, path);
        // A trailing "/" or "/." is kept, so that the host can refuse to remove "x/." or to open "file/".
        const bool ends_in_dots = !parts_.empty() && (parts_.back() == "." || parts_.back() == "..");
        ending_ = ends_in_dots ? "/." : std::string(path.ends_with('/') ? "/" : "");
        follows_last_link_ = follow_last_link || !ending_.empty();
    }

    ResolvedPath finish() {
        while (!parts_.empty() && !file_) {
            const fs::path next = place_ == root_ && parts_.front() == ".." ? root_ : place_ / parts_.front();
            parts_.pop_front();
            if (is_system_path(normalized(next))) {
                step_in_system(normalized(next));
            } else {
                step_on_host(is_system_path(place_) ? normalized(next) : next);
            }
        }
        if (file_) {
            return {.file = file_};
        }
        return is_system_path(place_) ? ResolvedPath{place_, system_.find(place_)}
                                      : ResolvedPath{place_.string() + ending_};
    }

private:
    bool follows_link() const { return !parts_.empty() || follows_last_link_; }

    void step_in_system(const fs::path& next) {
        const std::optional<ProcNode> node = system_.find(next);
        require(node.has_value(), ENOENT);
        require(node->type != S_IFREG || (parts_.empty() && ending_.empty()), ENOTDIR);
        if (node->type != S_IFLNK || !follows_link()) {
            place_ = next;
        } else if (node->open_file && parts_.empty() && !S_ISDIR(node->open_file->status().st_mode)) {
            file_ = node->open_file;
        } else {
            follow(node->target);
        }
    }

    void step_on_host(const fs::path& next) {
        struct stat status{};
        if (lstat(on_host(next).c_str(), &status) != 0) {
            require(errno == ENOENT && parts_.empty(), errno);
            place_ = next;
        } else if (!S_ISLNK(status.st_mode)) {
            // The host may have procfs and sysfs mounted in other places too, and guests must not see them.
            require(!describes_host(next), ENOENT);
            place_ = normalized(next);
        } else if (!follows_link()) {
            place_ = next;
        } else {
            std::error_code error;
            const fs::path target = fs::read_symlink(on_host(next), error);
            require(!error, error.value());
            follow(target);
        }
    }

    void follow(const fs::path& target) {
        require(++links_ <= max_symlinks, ELOOP);
        prepend_parts(parts_, target);
        place_ = target.is_absolute() ? root_ : place_;
    }

    fs::path root_;
    const ProcNode& system_;
    fs::path place_;
    Parts parts_;
    std::string ending_;
    bool follows_last_link_ = false;
    unsigned links_ = 0;
    std::shared_ptr<OpenFile> file_;
};

}  // namespace

ResolvedPath resolve_path(const ProcNode& system, const std::string& path, bool follow_last_link) {
    return PathWalk("/", system, path, follow_last_link).finish();
}

std::optional<std::string> resolve_in_root(const std::string& root, const std::string& path,
                                           bool follow_last_link) {
    try {
        const ProcNode nothing = ProcNode::folder_of({});
        const std::string found = PathWalk(root, nothing, path, follow_last_link).finish().path;
        struct stat status{};
        return lstat(on_host(found).c_str(), &status) == 0 ? std::optional(found) : std::nullopt;
    } catch (const SystemCallError&) {
        return std::nullopt;
    }
}

}  // namespace pmusim::process
