#include "process/files/host_path.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <span>
#include <string_view>

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "process/common/system_call_error.hpp"
#include "process/files/host_changes.hpp"

namespace pmusim::process {
namespace {

namespace fs = std::filesystem;

constexpr unsigned max_symlinks = 40;

/// A sysroot that was copied from a whole system has these folders too, but their contents are missing or
/// useless.
constexpr auto kernel_folders = std::to_array<std::string_view>({"/dev", "/proc", "/sys"});
/// Users keep their own files in these folders, so they stay the host's although a sysroot has them too.
constexpr auto user_folders =
    std::to_array<std::string_view>({"/", "/home", "/media", "/mnt", "/run", "/tmp", "/var/tmp"});
/// The host's copies of these files would send the guest's dynamic linker to the host's libraries.
constexpr auto hidden_files = std::to_array<std::string_view>({"/etc/ld.so.cache", "/etc/ld.so.preload"});

bool is_among(std::span<const std::string_view> names, const fs::path& name) {
    return std::ranges::find(names, name.native()) != names.end();
}

/// Returns the folder in which pmusim was started.
fs::path start_folder() {
    std::error_code is_gone;
    return fs::current_path(is_gone);
}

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

std::optional<struct stat> status_on_host(const fs::path& path) {
    struct stat status{};
    return lstat(on_host(path).c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

/// Returns the host's own folder of this name, if it has one.
std::optional<fs::path> hosts_folder(const fs::path& name) {
    const std::optional<std::string> found = name == "/" ? name.native() : find_file("", name / "");
    return found ? std::optional(normalized(*found)) : std::nullopt;
}

class PathWalk {
public:
    PathWalk(const ProcNode& system, const std::string& sysroot, const std::string& path,
             bool follow_last_link)
        : system_(system), sysroot_(sysroot == "/" ? "" : sysroot) {
        start_again(path);
        // A trailing "/" or "/." is kept, so that the host can refuse to remove "x/." or to open "file/".
        const bool ends_in_dots = !parts_.empty() && (parts_.back() == "." || parts_.back() == "..");
        ending_ = ends_in_dots ? "/." : std::string(path.ends_with('/') ? "/" : "");
        follows_last_link_ = follow_last_link || !ending_.empty();
    }

    ResolvedPath finish() {
        while (!parts_.empty() && !file_) {
            const std::string part = std::move(parts_.front());
            parts_.pop_front();
            step(part);
        }
        if (file_) {
            return {.file = file_};
        }
        if (is_system_path(place_)) {
            return {.path = place_, .node = system_.find(place_), .name = place_};
        }
        require(sysroot_.empty() || side_ == Side::sysroot || !is_among(hidden_files, name_), ENOENT);
        if (side_ == Side::sysroot && is_users_folder()) {
            place_ = hosts_folder(name_).value_or(place_);
        }
        return {.path = place_.string() + ending_,
                .name = name_,
                .path_in_sysroot =
                    side_ == Side::host_behind_sysroot ? sysroot_.string() + name_.string() + ending_ : ""};
    }

private:
    enum class Side : u8 {
        sysroot,
        host,
        /// The walk has gone on to the host from a folder that belongs to the sysroot.
        host_behind_sysroot,
    };

    bool follows_link() const { return !parts_.empty() || follows_last_link_; }

    /// Goes back to the root, and puts an absolute path before the parts that remain.
    void start_again(const fs::path& path) {
        prepend_parts(parts_, path);
        name_ = "/";
        side_ = sysroot_.empty() ? Side::host : Side::sysroot;
        place_ = side_ == Side::sysroot ? sysroot_ : name_;
    }

    /// Returns a path that leads to the present folder again.
    const fs::path& folder() const { return side_ == Side::sysroot ? name_ : place_; }

    void step(const std::string& part) {
        if (part == "." || part == "..") {
            step_to_dots(part);
        } else if (is_system_path(folder() / part)) {
            step_in_system(folder() / part);
        } else if (side_ == Side::sysroot) {
            step_in_sysroot(part);
        } else {
            step_on_host(part);
        }
    }

    void step_to_dots(const std::string& dots) {
        if (!is_system_path(place_) && !status_on_host(place_ / ".")) {
            throw SystemCallError(errno);
        }
        if (dots == ".." && sysroot_.empty()) {
            name_ = place_ = place_.parent_path();
        } else if (dots == "..") {
            start_again(folder().parent_path());
        }
    }

    void step_in_system(const fs::path& next) {
        const std::optional<ProcNode> node = system_.find(next);
        require(node.has_value(), ENOENT);
        require(node->type != S_IFREG || (parts_.empty() && ending_.empty()), ENOTDIR);
        if (node->type != S_IFLNK || !follows_link()) {
            name_ = place_ = next;
            side_ = Side::host;
        } else if (node->open_file && parts_.empty() && !S_ISDIR(node->open_file->status().st_mode)) {
            file_ = node->open_file;
        } else {
            follow(node->target);
        }
    }

    void step_in_sysroot(const std::string& part) {
        const fs::path name = name_ / part;
        const std::optional<struct stat> status = status_on_host(place_ / part);
        require(status || errno == ENOENT || errno == EACCES, errno);
        // A link in the sysroot must not take the way to the user's files elsewhere.
        const auto is_on_way_to_user = [&] {
            return is_among(user_folders, name) || is_within(start_folder(), name);
        };
        const bool is_kernels = is_among(kernel_folders, name);
        if (status && !is_kernels && (S_ISDIR(status->st_mode) || !is_on_way_to_user())) {
            arrive(part, *status);
            return;
        }
        // A name that a guest has removed from the sysroot must not uncover the host's file.
        const bool is_hidden =
            is_among(hidden_files, name) || HostChanges::of_this_process().is_claimed(place_ / part);
        const std::optional<fs::path> hosts = is_hidden && !is_kernels ? std::nullopt : hosts_folder(name_);
        const bool is_users = is_on_way_to_user() || is_users_folder();
        if (hosts && (is_users || status_on_host(*hosts / part))) {
            side_ = is_users ? Side::host : Side::host_behind_sysroot;
            place_ = *hosts;
            step_on_host(part);
        } else if (status) {
            arrive(part, *status);
        } else {
            arrive_at_nothing(part, ENOENT);
        }
    }

    void step_on_host(const std::string& part) {
        if (const std::optional<struct stat> status = status_on_host(place_ / part)) {
            arrive(part, *status);
        } else {
            arrive_at_nothing(part, errno);
        }
        // A guest may also name the sysroot's files by their paths on the host.
        if (side_ == Side::host_behind_sysroot && place_ == sysroot_) {
            side_ = Side::host;
        }
    }

    void arrive(const std::string& part, const struct stat& status) {
        const fs::path next = place_ / part;
        if (S_ISLNK(status.st_mode) && follows_link()) {
            std::error_code error;
            const fs::path target = fs::read_symlink(on_host(next), error);
            require(!error, error.value());
            follow(target);
            return;
        }
        // The host may have procfs and sysfs mounted in other places too, and guests must not see them.
        if (!S_ISLNK(status.st_mode) && status.st_dev != checked_device_) {
            require(!describes_host(next), ENOENT);
            checked_device_ = status.st_dev;
        }
        place_ = next;
        name_ /= part;
    }

    /// Only the last part of a path may be missing, as the call may be about to create it.
    void arrive_at_nothing(const std::string& part, int error) {
        require(error == ENOENT && parts_.empty(), error);
        place_ /= part;
        name_ /= part;
    }

    void follow(const fs::path& target) {
        require(++links_ <= max_symlinks, ELOOP);
        // Even from a link on the host, the target is looked for in the sysroot first.
        if (target.is_absolute() || (!sysroot_.empty() && side_ != Side::sysroot)) {
            start_again(folder() / target);
        } else {
            prepend_parts(parts_, target);
        }
    }

    /// Returns whether the walk, while in the sysroot, is at a folder that stays the host's. An empty folder
    /// at the top, such as /opt or /root, is only a place for the user's files too.
    bool is_users_folder() const {
        if (is_among(user_folders, name_) || name_ == start_folder()) {
            return true;
        }
        std::error_code ignored;
        return name_.parent_path() == "/" && fs::is_directory(fs::symlink_status(place_, ignored)) &&
               fs::is_empty(place_, ignored) && !HostChanges::of_this_process().has_claim_within(place_);
    }

    const ProcNode& system_;
    fs::path sysroot_;
    /// The walk has come to `name_` as the guest sees it, which is `place_` on the host.
    fs::path name_;
    fs::path place_;
    Side side_ = Side::host;
    Parts parts_;
    std::string ending_;
    bool follows_last_link_ = false;
    unsigned links_ = 0;
    /// This file system is known to be neither procfs nor sysfs.
    std::optional<dev_t> checked_device_;
    std::shared_ptr<OpenFile> file_;
};

}  // namespace

ResolvedPath resolve_path(const ProcNode& system, const std::string& sysroot, const std::string& path,
                          bool follow_last_link) {
    return PathWalk(system, sysroot, path, follow_last_link).finish();
}

std::optional<std::string> find_file(const std::string& sysroot, const std::string& path) {
    try {
        const std::string found = resolve_path(ProcNode::folder_of({}), sysroot, path, true).path;
        return status_on_host(found) ? std::optional(found) : std::nullopt;
    } catch (const SystemCallError&) {
        return std::nullopt;
    }
}

std::optional<std::string> find_in_sysroot(const std::string& sysroot, const std::string& path) {
    const std::optional<std::string> found = sysroot.empty() ? std::nullopt : find_file(sysroot, path);
    return found && is_within(*found, sysroot) ? found : std::nullopt;
}

bool is_within(const fs::path& path, const fs::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace pmusim::process
