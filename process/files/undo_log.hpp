#pragma once

#include <filesystem>
#include <fstream>
#include <set>

#include "process/common/range_set.hpp"
#include "process/files/file_id.hpp"
#include "process/files/open_file.hpp"

namespace pmusim::process {

/// Describes a file, folder or link as the first run found it.
struct Original {
    /// Describes what is at the path now. Returns nothing if the path does not exist.
    static std::optional<Original> at(const std::filesystem::path& path);

    struct stat status{};
    /// This holds those of R_OK, W_OK and X_OK that the user has.
    int rights = 0;
    /// This is a link's target, or a path to a file's content as the first run left it.
    std::string source;
    /// The first run overwrote these parts of the content. They are saved in a sparse file, at the same
    /// offsets.
    RangeSet saved;
};

/// Holds what is needed to see the host's files as they were before the first run.
struct UndoRecords {
    /// Reads the log in a store.
    static UndoRecords read(const std::filesystem::path& store);
    /// Returns the path of the sparse file that holds the saved parts of a file.
    static std::filesystem::path saved_content(const std::filesystem::path& store, FileId id);

    /// Holds each file whose content or attributes changed, and each folder whose entries did.
    std::map<FileId, Original> files;
    /// Maps each name that was created, removed or replaced to the file that it first stood for, if any.
    /// Everything that was below such a name is listed too.
    std::map<std::filesystem::path, std::optional<FileId>> entries;
    /// Guests had both ends of these named pipes.
    std::set<std::filesystem::path> guests_pipes;
};

/// Returns whether a set or map contains the path or one of its ancestors.
template <typename Paths>
bool covers(const Paths& paths, std::filesystem::path path) {
    while (!paths.contains(path) && path.has_relative_path()) {
        path = path.parent_path();
    }
    return paths.contains(path);
}

/// Returns the extents of a file that are not holes, within `extent`.
std::vector<Extent> data_extents(int descriptor, Extent extent);
/// Copies an extent to the same offset in another file. Returns false if that fails.
bool copy_extent(int from, int to, Extent extent);

/// Records what the first run is about to change. It copies only content that is about to be overwritten: a
/// file that is removed or replaced lives on through a descriptor, which reruns reach through /proc.
///
/// Paths are absolute and normalized. No call throws: a failure ends the log, and rerun_blocker() then gives
/// the reason.
class UndoLog {
public:
    explicit UndoLog(std::filesystem::path store);

    /// Must be called before the attributes or the content of the file at the path change.
    void keep_file(const std::filesystem::path& path);
    /// Must be called before the directory entry is created, removed or replaced.
    void keep_entry(const std::filesystem::path& path);
    /// Must be called before the directory entry, which may be a folder, is renamed.
    void keep_tree(const std::filesystem::path& path);
    void keep_content(FileId id, Extent extent);
    void note_guests_pipe(const std::filesystem::path& path);
    /// Wraps a descriptor as the guest's file. If the file had content, it calls keep_content() before each
    /// change.
    std::shared_ptr<HostFile> open_file(HostDescriptor descriptor, const std::string& name);

    const std::optional<std::string>& rerun_blocker() const { return rerun_blocker_; }
    /// Discards what has been kept, as there will be no rerun.
    void give_up(const std::string& reason);

private:
    /// Returns the file's id, or nothing if the path leads to none.
    std::optional<FileId> record_file(const std::filesystem::path& path);
    void record_entry(const std::filesystem::path& path);
    void save(FileId id, const std::string& source, Extent extent);
    void append(const std::string& record);
    /// Reserves room for more bytes. If they would exceed the run's limit, it gives up and returns false.
    bool reserve(u64 bytes);

    std::filesystem::path store_;
    std::ofstream log_;
    UndoRecords records_;
    std::vector<HostDescriptor> held_files_;
    u64 kept_bytes_ = 0;
    std::optional<std::string> rerun_blocker_;
};

}  // namespace pmusim::process
