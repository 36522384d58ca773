#pragma once

#include "process/files/undo_log.hpp"

namespace pmusim::process {

/// The host's files as a rerun sees them: as the first run found them, with the rerun's own changes on top.
///
/// As in Linux's overlayfs, whatever is opened or changed is first copied up into a private tree that mirrors
/// the root, and a folder there is merged with the host's. A file is copied up without its content: it starts
/// as one hole, and what the rerun has not written is read from the original.
///
/// Paths are the guest's, absolute and tidy. Failures throw a SystemCallError.
class Overlay {
public:
    /// What has been copied up.
    struct Copy {
        Original original;
        /// What the host said of the copy when it was made.
        struct stat first_status{};
        /// By this many links the original has more than the copy.
        i64 missing_links = 0;
        /// The parts of a file that are to be read from the copy.
        RangeSet own_content;
        /// A file's other name, outside the tree, by which further hard links are made.
        std::filesystem::path anchor;
    };

    /// `store` is that of the first run's UndoLog.
    explicit Overlay(std::filesystem::path store);

    // Each of these returns the host's path for a call to use.
    std::filesystem::path place_to_look(const std::filesystem::path& path);
    /// For opening what is at the path, or changing its attributes.
    std::filesystem::path copy_up(const std::filesystem::path& path);
    /// For making, removing or replacing the name.
    std::filesystem::path copy_up_entry(const std::filesystem::path& path);
    /// For moving the name, which may be a folder's.
    std::filesystem::path copy_up_tree(const std::filesystem::path& path);
    /// For a reader that does not go through open_file(), such as the loader.
    std::filesystem::path place_with_content(const std::filesystem::path& path);

    /// `descriptor` is of what copy_up() returned, and was opened with `flags`.
    std::shared_ptr<HostFile> open_file(HostDescriptor descriptor, const std::string& name, int flags);
    /// The entries of a folder that are still only on the host.
    std::vector<DirectoryEntry> entries_on_host(const std::filesystem::path& folder) const;
    /// What the guest is to see of a status from the host.
    struct stat as_first_found(struct stat status) const;
    /// The file that has what the first run overwrote of the original.
    std::filesystem::path saved_content(const Copy& copy) const;
    /// Gives a file the rest of its content.
    void complete(Copy& copy) const;

    bool is_private(const std::filesystem::path& host_path) const;
    bool is_guests_pipe(const std::filesystem::path& path) const { return undo_.guests_pipes.contains(path); }

private:
    std::filesystem::path in_tree(const std::filesystem::path& path) const;
    bool is_in_tree(const std::filesystem::path& path) const;
    /// Null if the host's path leads to no copy.
    Copy* copy_at(const std::filesystem::path& host_path);
    void add_copy(const std::filesystem::path& path, const Original& original);
    /// Makes a copy with the original's attributes at a path of the host's.
    Copy& make_copy(const std::filesystem::path& host_path, const Original& original);
    void forget_removed_folder();

    std::filesystem::path store_;
    std::filesystem::path private_folder_;
    UndoRecords undo_;
    /// The tree alone says what is at these paths and below them.
    std::set<std::filesystem::path> opaque_;
    /// These folders are in the tree, and have more entries on the host.
    std::set<std::filesystem::path> merged_;
    /// The key is the copy's id.
    std::map<FileId, Copy> copies_;
    /// The key is the original's id. Folders are not here.
    std::map<FileId, Copy*> copied_files_;
    /// The last call may have removed this folder, and the host would give its id to another.
    std::optional<HostDescriptor> removable_folder_;
};

}  // namespace pmusim::process
