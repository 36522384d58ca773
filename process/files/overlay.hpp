#pragma once

#include "process/files/undo_log.hpp"

namespace pmusim::process {

/// Shows a rerun the host's files as the first run found them, with the rerun's own changes on top.
///
/// As in Linux's overlayfs, whatever is opened or changed is first copied up into a private tree that mirrors
/// the root, and a folder there is merged with the host's. A file is copied up without its content: it starts
/// as one hole, and what the rerun has not written is read from the original.
///
/// Paths are the guest's, absolute and normalized. Failures throw a SystemCallError.
class Overlay {
public:
    /// Describes a file, folder or link that has been copied up.
    struct Copy {
        Original original;
        /// This is the copy's status on the host when it was made.
        struct stat first_status{};
        /// The original has this many more hard links than the copy.
        i64 missing_links = 0;
        /// These parts of a file are read from the copy, and the rest from the original.
        RangeSet own_content;
        /// A file has this second name outside the tree, from which further hard links are made.
        std::filesystem::path anchor;
    };

    /// `store` is the folder of the first run's UndoLog.
    explicit Overlay(std::filesystem::path store);

    // Each of these returns the host's path for a call to use.
    std::filesystem::path path_for_lookup(const std::filesystem::path& path);
    /// Prepares for opening the file at the path, or changing its attributes.
    std::filesystem::path copy_up(const std::filesystem::path& path);
    /// Prepares for creating, removing or replacing the directory entry.
    std::filesystem::path copy_up_entry(const std::filesystem::path& path);
    /// Prepares for renaming the directory entry, which may be a folder.
    std::filesystem::path copy_up_tree(const std::filesystem::path& path);
    /// Returns a path with the file's whole content, for a reader such as the loader that does not go through
    /// open_file().
    std::filesystem::path path_with_content(const std::filesystem::path& path);

    /// `descriptor` must have been opened with `flags` at what copy_up() returned for `path`.
    std::shared_ptr<HostFile> open_file(HostDescriptor descriptor, const std::filesystem::path& path,
                                        const std::string& name, int flags);
    /// Returns the entries of a folder that have not been copied up.
    std::vector<DirectoryEntry> entries_on_host(const std::filesystem::path& folder) const;
    /// Converts a copy's status on the host to the one that the guest should see.
    struct stat with_original_status(struct stat status) const;
    /// Returns the path of the file that holds the parts of the original that the first run overwrote.
    std::filesystem::path saved_content(const Copy& copy) const;
    /// Fills a copy with all the content that it still reads from the original.
    void complete(Copy& copy) const;

    bool is_private(const std::filesystem::path& host_path) const;
    bool is_guests_pipe(const std::filesystem::path& path) const { return undo_.guests_pipes.contains(path); }

private:
    std::filesystem::path in_tree(const std::filesystem::path& path) const;
    bool is_in_tree(const std::filesystem::path& path) const;
    /// Returns null if the host path leads to no copy.
    Copy* copy_at(const std::filesystem::path& host_path);
    void add_copy(const std::filesystem::path& path, const Original& original);
    /// Makes a copy with the original's attributes at a host path.
    Copy& make_copy(const std::filesystem::path& host_path, const Original& original);
    void forget_removed_folder();

    std::filesystem::path store_;
    std::filesystem::path private_folder_;
    UndoRecords undo_;
    /// At these paths and below them, the private tree hides the host's files.
    std::set<std::filesystem::path> opaque_;
    /// These folders are in the tree, and have more entries on the host.
    std::set<std::filesystem::path> merged_;
    /// Maps the id of each copy to its record.
    std::map<FileId, Copy> copies_;
    /// Maps the id of an original to its copy. Folders are not listed.
    std::map<FileId, Copy*> copied_files_;
    /// The last call may have removed this folder. Holding it open keeps the host from reusing its id before
    /// `copies_` has dropped it.
    std::optional<HostDescriptor> removable_folder_;
};

}  // namespace pmusim::process
