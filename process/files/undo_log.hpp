#pragma once

#include <filesystem>
#include <fstream>
#include <set>

#include "process/common/range_set.hpp"
#include "process/files/file_id.hpp"
#include "process/files/open_file.hpp"

namespace pmusim::process {

/// A file, folder or link as the first run found it.
struct Original {
    /// What is at the path now. Empty if nothing is.
    static std::optional<Original> at(const std::filesystem::path& path);

    struct stat status{};
    /// Those of R_OK, W_OK and X_OK that the user has.
    int rights = 0;
    /// A link's target, or a path to a file's content as the first run left it.
    std::string source;
    /// The parts of the content that the first run overwrote. They are in a sparse file, at the same offsets.
    RangeSet saved;
};

/// What is needed to see the host's files as they were before the first run.
struct UndoRecords {
    /// Reads the log in a store.
    static UndoRecords read(const std::filesystem::path& store);
    /// The sparse file that has the saved parts of a file.
    static std::filesystem::path saved_content(const std::filesystem::path& store, FileId id);

    /// Each file whose content or attributes changed, and each folder whose entries did.
    std::map<FileId, Original> files;
    /// What each name that was made, removed or replaced stood for. All that was below such a name is here
    /// too.
    std::map<std::filesystem::path, std::optional<FileId>> entries;
    /// The named pipes of which guests had both ends.
    std::set<std::filesystem::path> guests_pipes;
};

/// Whether a set or map has the path, or that of a folder above it.
template <typename Paths>
bool covers(const Paths& paths, std::filesystem::path path) {
    while (!paths.contains(path) && path.has_relative_path()) {
        path = path.parent_path();
    }
    return paths.contains(path);
}

/// The extents of a file that are not holes, within `extent`.
std::vector<Extent> data_extents(int descriptor, Extent extent);
/// Copies an extent to the same offset in another file. Returns false if that fails.
bool copy_extent(int from, int to, Extent extent);

/// Notes what the first run is about to change. It copies only content that is about to be overwritten: a
/// file that is removed or replaced lives on through a descriptor, which reruns reach through /proc.
///
/// Paths are absolute and tidy. No call throws: a failure becomes the obstacle, and ends the log.
class UndoLog {
public:
    explicit UndoLog(std::filesystem::path store);

    /// The attributes or the content of what is at the path are about to change.
    void keep_file(const std::filesystem::path& path);
    /// The name is about to be made, removed or replaced.
    void keep_entry(const std::filesystem::path& path);
    /// The name, which may be a folder's, is about to be moved.
    void keep_tree(const std::filesystem::path& path);
    void keep_content(FileId id, Extent extent);
    void note_guests_pipe(const std::filesystem::path& path);
    /// A file for the guest, which calls keep_content() before each change if there is anything to keep.
    std::shared_ptr<HostFile> open_file(HostDescriptor descriptor, const std::string& name);

    const std::optional<std::string>& obstacle() const { return obstacle_; }
    /// Discards what has been kept, as there will be no rerun.
    void give_up(const std::string& reason);

private:
    /// Returns the file's id, or nothing if the path leads to none.
    std::optional<FileId> record_file(const std::filesystem::path& path);
    void record_entry(const std::filesystem::path& path);
    void save(FileId id, const std::string& source, Extent extent);
    void append(const std::string& record);
    /// Returns false, having given up, if so many more bytes would pass the run's limit.
    bool reserve(u64 bytes);

    std::filesystem::path store_;
    std::ofstream log_;
    UndoRecords records_;
    std::vector<HostDescriptor> held_files_;
    u64 kept_bytes_ = 0;
    std::optional<std::string> obstacle_;
};

}  // namespace pmusim::process
