#include "process/files/overlay.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>

#include "host/host_use.hpp"
#include "process/common/system_call_error.hpp"
#include "process/files/overlay_files.hpp"

namespace pmusim::process {
namespace {

namespace fs = std::filesystem;

struct stat status_at(const fs::path& path) {
    struct stat status{};
    host_result(lstat(path.c_str(), &status));
    return status;
}

void set_dates(const fs::path& path, const struct stat& from) {
    const std::array dates = {from.st_atim, from.st_mtim};
    host_result(utimensat(AT_FDCWD, path.c_str(), dates.data(), AT_SYMLINK_NOFOLLOW));
}

/// The user owns every copy, so the owner's bits must give the rights that the user has over the original.
mode_t mode_of_copy(const Original& original) {
    constexpr unsigned owner_shift = 6;
    const mode_t mode = original.status.st_mode & ACCESSPERMS;
    if (S_ISDIR(original.status.st_mode)) {
        // The folder must stay writable, because more copies go into it and it is removed in the end.
        return mode | S_IRWXU;
    }
    const bool is_own = geteuid() == original.status.st_uid || geteuid() == 0;
    return is_own ? mode : (mode & ~S_IRWXU) | original.rights << owner_shift;
}

void create_like(const fs::path& path, const Original& original) {
    const mode_t type = original.status.st_mode & S_IFMT;
    if (type == S_IFLNK) {
        host_result(symlink(original.source.c_str(), path.c_str()));
        return;
    }
    // An empty file stands in for a device or a socket, which a rerun never opens.
    host_result(type == S_IFDIR ? mkdir(path.c_str(), S_IRWXU)
                                : mknod(path.c_str(), (type == S_IFIFO ? S_IFIFO : S_IFREG) | S_IRWXU, 0));
    if (type == S_IFREG) {
        host_result(truncate(path.c_str(), original.status.st_size));
    }
    host_result(chmod(path.c_str(), mode_of_copy(original)));
}

}  // namespace

Overlay::Overlay(fs::path store)
    : store_(std::move(store)),
      private_folder_(store_ / std::to_string(getpid())),
      undo_(UndoRecords::read(store_)) {
    fs::remove_all(private_folder_);
    fs::create_directory(private_folder_);
    // The map's order puts each folder before its entries.
    for (const auto& [path, id] : undo_.entries) {
        copy_up(path.parent_path());
        if (id) {
            add_copy(path, undo_.files.at(*id));
        }
        opaque_.insert(path);
    }
}

fs::path Overlay::in_tree(const fs::path& path) const {
    return private_folder_ / "root" / path.relative_path();
}

bool Overlay::is_in_tree(const fs::path& path) const {
    return merged_.contains(path) || covers(opaque_, path);
}

bool Overlay::is_private(const fs::path& host_path) const {
    return host_path.native().starts_with((private_folder_ / "").native());
}

fs::path Overlay::path_for_lookup(const fs::path& path) {
    if (is_in_tree(path)) {
        return in_tree(path);
    }
    // A file may have been changed under another of its names, or through a descriptor.
    struct stat status{};
    const bool has_changed = lstat(path.c_str(), &status) == 0 &&
                             (undo_.files.contains(id_of(status)) || copied_files_.contains(id_of(status)));
    return has_changed ? copy_up(path) : path;
}

fs::path Overlay::copy_up(const fs::path& path) {
    if (is_in_tree(path)) {
        return in_tree(path);
    }
    if (path.has_relative_path()) {
        copy_up(path.parent_path());
    }
    const std::optional<Original> on_host = Original::at(path);
    if (on_host) {
        const auto changed = undo_.files.find(id_of(on_host->status));
        add_copy(path, changed != undo_.files.end() ? changed->second : *on_host);
    }
    (on_host && S_ISDIR(on_host->status.st_mode) ? merged_ : opaque_).insert(path);
    return in_tree(path);
}

fs::path Overlay::copy_up_entry(const fs::path& path) {
    forget_removed_folder();
    fs::path place = copy_up(path);
    if (const Copy* folder = copy_at(in_tree(path.parent_path()))) {
        const bool has_first_mode = status_at(place.parent_path()).st_mode == folder->first_status.st_mode;
        require(!has_first_mode || (folder->original.rights & W_OK) != 0, EACCES);
    }
    if (merged_.contains(path)) {
        // One entry in the tree is enough for the host to refuse to remove the folder.
        if (const std::vector<DirectoryEntry> entries = entries_on_host(path); !entries.empty()) {
            copy_up(path / entries.front().name);
        } else {
            merged_.erase(path);
            opaque_.insert(path);
        }
    }
    removable_folder_.emplace(open(place.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    return place;
}

fs::path Overlay::copy_up_tree(const fs::path& path) {
    require(path.has_relative_path(), EBUSY);
    copy_up(path);
    if (merged_.contains(path)) {
        for (const DirectoryEntry& entry : list_folder(AT_FDCWD, path)) {
            if (entry.name != "." && entry.name != "..") {
                const fs::path inner = path / entry.name;
                copy_up(inner);
                if (merged_.contains(inner)) {
                    copy_up_tree(inner);
                }
            }
        }
    }
    return copy_up_entry(path);
}

void Overlay::forget_removed_folder() {
    if (struct stat status{};
        removable_folder_ && fstat(removable_folder_->number(), &status) == 0 && status.st_nlink == 0) {
        copies_.erase(id_of(status));
    }
    removable_folder_.reset();
}

Overlay::Copy* Overlay::copy_at(const fs::path& host_path) {
    struct stat status{};
    const auto found = lstat(host_path.c_str(), &status) == 0 ? copies_.find(id_of(status)) : copies_.end();
    return found != copies_.end() ? &found->second : nullptr;
}

Overlay::Copy& Overlay::make_copy(const fs::path& host_path, const Original& original) {
    create_like(host_path, original);
    set_dates(host_path, original.status);
    const struct stat status = status_at(host_path);
    Copy& copy = copies_[id_of(status)];
    copy = {original, status, static_cast<i64>(original.status.st_nlink - status.st_nlink)};
    copy.own_content.add({static_cast<u64>(original.status.st_size)});
    return copy;
}

void Overlay::add_copy(const fs::path& path, const Original& original) {
    if (!path.has_relative_path()) {
        make_copy(in_tree(path), original);
        return;
    }
    const fs::path folder = in_tree(path.parent_path());
    const struct stat folder_before = status_at(folder);
    if (S_ISDIR(original.status.st_mode)) {
        make_copy(in_tree(path), original);
    } else {
        if (!copied_files_.contains(id_of(original.status))) {
            const fs::path anchor = private_folder_ / std::to_string(copied_files_.size());
            Copy& made = make_copy(anchor, original);
            made.anchor = anchor;
            copied_files_[id_of(original.status)] = &made;
        }
        Copy& copy = *copied_files_[id_of(original.status)];
        host_result(link(copy.anchor.c_str(), in_tree(path).c_str()));
        --copy.missing_links;
    }
    // The folder's timestamps and link count must look as if the entry had always been there.
    set_dates(folder, folder_before);
    if (Copy* folder_copy = copy_at(folder)) {
        folder_copy->missing_links -= static_cast<i64>(status_at(folder).st_nlink - folder_before.st_nlink);
    }
}

std::vector<DirectoryEntry> Overlay::entries_on_host(const fs::path& folder) const {
    if (covers(opaque_, folder)) {
        return {};
    }
    std::vector<DirectoryEntry> entries = list_folder(AT_FDCWD, folder);
    std::erase_if(entries, [&](const DirectoryEntry& entry) {
        const fs::path path = folder / entry.name;
        return entry.name == "." || entry.name == ".." || opaque_.contains(path) || merged_.contains(path);
    });
    return entries;
}

struct stat Overlay::with_original_status(struct stat status) const {
    const auto found = copies_.find(id_of(status));
    if (found == copies_.end()) {
        return status;
    }
    const Copy& copy = found->second;
    const struct stat& original = copy.original.status;
    const auto restore_if_unchanged = [&](auto member) {
        status.*member = status.*member == copy.first_status.*member ? original.*member : status.*member;
    };
    restore_if_unchanged(&stat::st_mode);
    restore_if_unchanged(&stat::st_uid);
    restore_if_unchanged(&stat::st_gid);
    status.st_dev = original.st_dev;
    status.st_ino = original.st_ino;
    status.st_rdev = original.st_rdev;
    status.st_nlink = status.st_nlink == 0 ? 0 : status.st_nlink + copy.missing_links;
    status.st_size = S_ISDIR(status.st_mode) ? original.st_size : status.st_size;
    const auto traits = [](const struct stat& of) {
        return std::tuple(of.st_mode, of.st_uid, of.st_gid, of.st_nlink, of.st_size, of.st_mtim.tv_sec,
                          of.st_mtim.tv_nsec);
    };
    if (traits(status) == traits(original)) {
        status.st_ctim = original.st_ctim;
        status.st_blocks = original.st_blocks;
    } else if (!copy.own_content.gaps_in({}).empty()) {
        status.st_blocks = std::max(status.st_blocks, original.st_blocks);
    }
    return status;
}

fs::path Overlay::saved_content(const Copy& copy) const {
    return UndoRecords::saved_content(store_, id_of(copy.original.status));
}

void Overlay::complete(Copy& copy) const {
    const struct stat before = status_at(copy.anchor);
    host_result(chmod(copy.anchor.c_str(), before.st_mode | S_IWUSR));
    const HostDescriptor to(open(copy.anchor.c_str(), O_WRONLY | O_CLOEXEC));
    host_result(chmod(copy.anchor.c_str(), before.st_mode));
    const auto copy_from = [&](const fs::path& path, const std::vector<Extent>& extents) {
        for (const Extent& extent : extents) {
            const HostDescriptor from(host_result(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
            for (const Extent& data : data_extents(from.number(), extent)) {
                HostUse::of_this_process().count_written(data.size());
                HostUse::of_this_process().check_files();
                require(copy_extent(from.number(), to.number(), data), EIO);
            }
        }
    };
    for (const Extent& gap : copy.own_content.gaps_in({})) {
        copy_from(saved_content(copy), copy.original.saved.parts_in(gap));
        copy_from(copy.original.source, copy.original.saved.gaps_in(gap));
    }
    copy.own_content.add({});
    set_dates(copy.anchor, before);
}

fs::path Overlay::path_with_content(const fs::path& path) {
    fs::path place = path_for_lookup(path);
    Copy* copy = copy_at(place);
    if (copy == nullptr || !S_ISREG(copy->original.status.st_mode)) {
        return place;
    }
    const struct stat now = with_original_status(status_at(place));
    const timespec& changed = copy->original.status.st_ctim;
    const bool is_untouched = now.st_ctim.tv_sec == changed.tv_sec && now.st_ctim.tv_nsec == changed.tv_nsec;
    if (is_untouched && !undo_.files.contains(id_of(now))) {
        return copy->original.source;
    }
    complete(*copy);
    return place;
}

std::shared_ptr<HostFile> Overlay::open_file(HostDescriptor descriptor, const fs::path& path,
                                             const std::string& name, int flags) {
    struct stat status{};
    host_result(fstat(descriptor.number(), &status));
    if (S_ISDIR(status.st_mode)) {
        return std::make_shared<OverlayFolder>(std::move(descriptor), name, *this, path);
    }
    const auto found = copies_.find(id_of(status));
    if (found == copies_.end() || !S_ISREG(status.st_mode)) {
        return std::make_shared<HostFile>(std::move(descriptor), name);
    }
    if ((flags & (O_TRUNC | O_PATH)) == O_TRUNC) {
        found->second.own_content.add({});
    }
    return std::make_shared<OverlayFile>(std::move(descriptor), name, *this, found->second);
}

}  // namespace pmusim::process
